/** COCO's caption annotations, and the split files of Karpathy and Fei-Fei (2015). */
import { basename, dirname, join, resolve } from 'node:path';
import { type JsonObject, streamJson } from '../../io/json';
import { photosIn } from '../photos';
import type { Entry, Reader } from '../reader';
import { record } from '../report';
import { heldOutOf, splitCalled, splitInName } from '../splits';
import type { CorpusOptions, ReadReport } from '../types';
import { listOf, objectOf, textOf } from './values';

function idOf(value: unknown): string | number | undefined {
  return typeof value === 'number' || typeof value === 'string' ? value : undefined;
}

async function* cocoEntries(path: string, report: ReadReport, encoding?: string): AsyncGenerator<Entry> {
  const [name, split] = [basename(path), splitInName(path)];
  const images = new Map<string, string>();
  const captioned = new Set<string>();
  /** Annotations may come before the images that they name. */
  const early: [string, JsonObject][] = [];
  const entryOf = (place: string, { image_id, caption }: JsonObject): Entry | undefined => {
    const image = images.get(textOf(image_id));
    if (image === undefined) return undefined;
    captioned.add(image);
    return { place, example: { image, imageId: idOf(image_id), caption: textOf(caption), split } };
  };
  for await (const { list, key, value } of streamJson(path, ['$.images.*', '$.annotations.*'], encoding)) {
    const [item, place] = [objectOf(value), `${name} annotation ${Number(key) + 1}`];
    if (list === 'images') {
      images.set(textOf(item.id), textOf(item.file_name) || textOf(item.id));
      continue;
    }
    const entry = entryOf(place, item);
    if (entry) yield entry;
    else early.push([place, { image_id: item.image_id, caption: item.caption }]);
  }
  if (images.size === 0) for (const [, { image_id }] of early) images.set(textOf(image_id), textOf(image_id));
  for (const [place, item] of early) {
    const entry = entryOf(place, item);
    if (entry) yield entry;
    else record(report.skipped, 'its image_id is not among the images', place);
  }
  for (const image of images.values()) {
    if (!captioned.has(image)) record(report.warnings, 'a photo has no caption', `${image} in ${name}`);
  }
}

/** One annotation file, or one for each split. */
export function cocoReader(paths: string[], options: CorpusOptions): Reader {
  const folder = dirname(resolve(paths[0]));
  return {
    format: 'COCO captions',
    heldOut: heldOutOf(paths),
    photo: photosIn([options.photos ?? (/^annotations$/i.test(basename(folder)) ? join(folder, '..') : folder)]),
    async *entries(report) {
      for (const path of paths) yield* cocoEntries(path, report, options.encoding);
    },
  };
}

export function karpathyReader(path: string, options: CorpusOptions): Reader {
  return {
    format: 'Karpathy splits',
    photo: photosIn([options.photos ?? dirname(path)]),
    async *entries(report) {
      for await (const { key, value } of streamJson(path, ['$.images.*'], options.encoding)) {
        const [item, place] = [objectOf(value), `${basename(path)} image ${Number(key) + 1}`];
        const photo = {
          image: textOf(item.filename),
          imageId: idOf(item.cocoid),
          split: splitCalled(textOf(item.split).trim()),
        };
        if (listOf(item.sentences).length === 0) record(report.warnings, 'a photo has no caption', place);
        for (const sentence of listOf(item.sentences)) {
          yield { place, example: { ...photo, caption: textOf(objectOf(sentence).raw) } };
        }
      }
    },
  };
}
