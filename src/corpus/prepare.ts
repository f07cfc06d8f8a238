/** Builds the folder of the `photos` study from the official downloads of Flickr8k, Flickr30k Entities and COCO. */
import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { z } from 'zod';
import { writeAtomically } from '../io/atomic';
import { messageOf, UserError } from '../io/errors';
import { readJson } from '../io/json';
import { packagePath } from '../io/paths';
import { boxesIn, PHRASE } from './formats/flickr30k-entities';
import { type Download, type Downloads, openDownloads } from './prepare-downloads';
import { SPLITS } from './types';

const COCO_PARTS = ['train2014', 'val2014'] as const;
export type CocoIds = Record<(typeof COCO_PARTS)[number], number[]>;

export interface PrepareOptions {
  /** By default the photos behind the committed results. */
  cocoIds?: CocoIds;
  onProgress?: (message: string) => void;
}

export interface Prepared {
  flickr8kPhotos: number;
  cocoPhotos: number;
  phrases: number;
  /** Photos of Flickr8k that Flickr30k Entities does not annotate. */
  photosWithoutEntities: number;
}

const FLICKR8K_TEXTS = ['Flickr8k.token.txt', ...SPLITS.map((split) => `Flickr_8k.${split}Images.txt`)];
const FLICKR8K_PHOTO = /^\d+_[0-9a-f]{10}\.jpg$/;
const COCO_ANNOTATIONS = ['captions_train2014.json', 'captions_val2014.json', 'instances_val2014.json'];

type Files = Downloads['files'];

const cocoNames = (part: keyof CocoIds, ids: CocoIds): string[] =>
  ids[part].map((id) => `COCO_${part}_${String(id).padStart(12, '0')}.jpg`);

/** Flickr8k's `12_ab34cd56ef.jpg` is Flickr30k's photo 12. */
const entitiesNames = (photo: string): string[] => ['txt', 'xml'].map((kind) => `${photo.split('_')[0]}.${kind}`);

/** A line for each download that is absent or incomplete. */
async function whatIsMissing(files: Files, ids: CocoIds): Promise<string[]> {
  const lists = await Promise.all(FLICKR8K_TEXTS.slice(1).map((name) => files.get(name)?.read() ?? ''));
  const listed = lists.join('\n').match(/\S+/g) ?? [];
  const needs: Record<string, string[]> = {
    'Flickr8k_text.zip': FLICKR8K_TEXTS,
    'Flickr8k_Dataset.zip': listed,
    "COCO's annotations_trainval2014.zip": COCO_ANNOTATIONS,
    ...Object.fromEntries(COCO_PARTS.map((part) => [`COCO's ${part}.zip`, cocoNames(part, ids)])),
  };
  const missing = Object.entries(needs).flatMap(([archive, names]) => {
    const absent = names.filter((name) => !files.has(name));
    return absent.length > 0 ? [`${archive}: ${absent.length} of ${names.length} files, such as ${absent[0]}`] : [];
  });
  const hasAny = (pattern: RegExp): boolean => [...files.keys()].some((name) => pattern.test(name));
  if (listed.length === 0 && !hasAny(FLICKR8K_PHOTO)) missing.unshift('Flickr8k_Dataset.zip: all of its photos');
  if (!hasAny(/^\d+\.xml$/) || !hasAny(/^\d+\.txt$/)) {
    missing.push("Flickr30k Entities' annotations.zip: its folders Sentences and Annotations");
  }
  return missing;
}

async function parsed<T>(file: Download, parse: (text: string) => T): Promise<T> {
  const text = new TextDecoder().decode(await file.read());
  try {
    return parse(text);
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'these are not COCO annotations' : messageOf(error);
    throw new UserError(`${file.place} cannot be read (${cause}). Download it again.`);
  }
}

/** As in the table behind the committed results: a row for each box of each phrase of the longest sentence. */
async function phraseRows(photo: string, sentences: Download, annotations: Download): Promise<string[]> {
  const lengthOf = (sentence: string): number => sentence.replace(PHRASE, '$2').length;
  const [longest] = await parsed(sentences, (text) => text.split(/[\r\n]/).sort((a, b) => lengthOf(b) - lengthOf(a)));
  const boxes = await parsed(annotations, boxesIn);
  return [...longest.matchAll(PHRASE)].flatMap(([, chain, phrase]) =>
    boxes
      .filter(({ chains }) => chains.includes(chain))
      .map(({ corners: [left, top, right, bottom] }) =>
        [photo, phrase, left, top, right - left, bottom - top].join('\t'),
      ),
  );
}

const cocoFile = z.looseObject({ images: z.array(z.unknown()), annotations: z.array(z.unknown()) });

/** The annotations of these photos alone, without the outlines, which are most of the bytes. */
function cocoSubset(text: string, ids: Set<unknown>): string {
  const file = cocoFile.parse(JSON.parse(text, (key, value: unknown) => (key === 'segmentation' ? undefined : value)));
  const having = (key: string, items: unknown[]): unknown[] => items.filter((item) => ids.has(Object(item)[key]));
  return JSON.stringify({
    ...file,
    images: having('id', file.images),
    annotations: having('image_id', file.annotations),
  });
}

async function build(files: Files, out: string, ids: CocoIds, progress: (message: string) => void): Promise<Prepared> {
  const write = async (name: string, content: () => Promise<string | Buffer>): Promise<void> => {
    if (!existsSync(join(out, name))) await writeAtomically(join(out, name), await content());
  };
  const copy = async (names: string[], folder: string): Promise<void> => {
    progress(`${folder}: ${names.length} files`);
    for (const name of names) await write(`${folder}/${name}`, files.get(name)!.read);
  };
  const photos = [...files.keys()].filter((name) => FLICKR8K_PHOTO.test(name)).sort();
  await copy(photos, 'flickr8k/Flicker8k_Dataset');
  await copy(
    [...FLICKR8K_TEXTS, 'ExpertAnnotations.txt', 'readme.txt'].filter((name) => files.has(name)),
    'flickr8k',
  );

  const rows: string[] = [];
  let photosWithoutEntities = 0;
  for (const photo of photos) {
    const [sentences, annotations] = entitiesNames(photo).map((name) => files.get(name));
    if (sentences && annotations) rows.push(...(await phraseRows(photo, sentences, annotations)));
    else photosWithoutEntities++;
  }
  await write('flickr8k/entities.tsv', async () => ['image\tcaption\tx\ty\twidth\theight', ...rows, ''].join('\n'));

  for (const part of COCO_PARTS) {
    await copy(cocoNames(part, ids), `coco/${part}`);
    for (const name of COCO_ANNOTATIONS.filter((each) => each.includes(part))) {
      const subset = (text: string): string => cocoSubset(text, new Set(ids[part]));
      await write(`coco/annotations/${name}`, () => parsed(files.get(name)!, subset));
    }
  }
  const cocoPhotos = ids.train2014.length + ids.val2014.length;
  return { flickr8kPhotos: photos.length, cocoPhotos, phrases: rows.length, photosWithoutEntities };
}

/** Writes nothing unless every download is there. It replaces no file, so a stopped run goes on where it was. */
export async function preparePhotos(from: string, out: string, options: PrepareOptions = {}): Promise<Prepared> {
  const ids = options.cocoIds ?? ((await readJson(packagePath('data', 'photos-coco-ids.json'))) as CocoIds);
  // There, COCO's whole annotations could be taken for the subset, or the subset for them.
  if (`${resolve(out)}${sep}`.startsWith(join(resolve(from), sep))) {
    throw new UserError(`${out} is inside ${from}. Keep the downloads and the prepared corpora in separate folders.`);
  }
  const { files, close } = await openDownloads(from);
  try {
    const missing = await whatIsMissing(files, ids);
    if (missing.length > 0) {
      const advice = 'Put them in that folder, zipped or unpacked. docs/corpora.md says where to get each.';
      throw new UserError([`${from} lacks these downloads:`, ...missing.map((line) => `  ${line}`), advice].join('\n'));
    }
    return await build(files, out, ids, options.onProgress ?? (() => undefined));
  } finally {
    close();
  }
}
