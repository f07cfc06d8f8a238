/** What img2dataset downloads: a corpus of its own, and the photos of any corpus that lists URLs. */
import { createReadStream } from 'node:fs';
import { basename, dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { UserError } from '../../io/errors';
import { isObject, type JsonObject, objectOf, readJson, textOf } from '../../io/json';
import { jsonFields } from '../../io/tables';
import { hashId } from '../photo-set';
import type { Reader } from '../reader';
import { record, reject } from '../report';
import { heldOutOf, splitInName } from '../splits';
import { findShards, type Location, readShard, type Sample } from './shards';

/** The sample's JSON; empty if it has none, and undefined if that is damaged. */
const metadataOf = ({ json = '{}' }: Sample): JsonObject | undefined => [jsonFields(json)].find(isObject);

const idOf = (shard: string, { key }: Sample, { url }: JsonObject): string =>
  textOf(url) || `${basename(dirname(shard))}/${key}`;

/** The mean level, of 255, above which a margin is padding. JPEG blurs its edge. */
const WHITE = 245;

/** By default img2dataset centres a photo on a white square. Other modes give squares too, so the margin is checked. */
async function withoutPadding(bytes: Buffer, aspect: number): Promise<Buffer> {
  const { default: sharp } = await import('sharp');
  const { width: side, height: storedHeight } = await sharp(bytes).metadata();
  const [width, height] = [Math.round(side * Math.min(1, aspect)), Math.round(side / Math.max(1, aspect))];
  const [left, top] = [(side - width) >> 1, (side - height) >> 1];
  if (side !== storedHeight || left + top === 0) return bytes;
  const strip = { left: 0, top: 0, width: left || side, height: top || side };
  const margin = await sharp(bytes).extract(strip).greyscale().raw().toBuffer();
  if (margin.reduce((sum, level) => sum + level, 0) < WHITE * margin.length) return bytes;
  return sharp(bytes).extract({ left, top, width, height }).png({ compressionLevel: 1 }).toBuffer();
}

type PhotoIndex = Map<number, Location & { aspect: number }>;

async function indexPhotos(shards: string[]): Promise<PhotoIndex> {
  const index: PhotoIndex = new Map();
  for (const shard of shards) {
    for (const sample of await readShard(shard)) {
      const metadata = metadataOf(sample) ?? {};
      const aspect = Number(textOf(metadata.original_width)) / Number(textOf(metadata.original_height));
      if (sample.photo) index.set(hashId(idOf(shard, sample, metadata)), { ...sample.photo, aspect });
    }
  }
  return index;
}

/** Reads photos by URL from the shards under `root`, which are indexed when the first is asked for. */
export function downloadedPhotos(root: string, shards?: string[]): (image: string) => Promise<Buffer> {
  let index: Promise<PhotoIndex> | undefined;
  return async (image) => {
    index ??= indexPhotos(shards ?? findShards(root, 2));
    const found = (await index).get(hashId(image));
    if (!found) throw new UserError(`${image}: not among the photos that img2dataset downloaded to ${root}.`);
    const bytes = await buffer(createReadStream(found.path, found));
    // Bytes that are not a photo go on as they are: the decoder says what they are.
    return found.aspect > 0 ? withoutPadding(bytes, found.aspect).catch(() => bytes) : bytes;
  };
}

/** Dead links leave no sample, only a count in the file beside the shard. */
async function failedDownloads(shard: string): Promise<number> {
  const counts = objectOf(await readJson(`${shard.replace(/\.tar$/, '')}_stats.json`).catch(() => undefined));
  return Number(textOf(counts.count)) - Number(textOf(counts.successes)) || 0;
}

export function img2datasetReader(root: string, shards: string[]): Reader {
  return {
    format: 'img2dataset',
    heldOut: heldOutOf(shards.map((shard) => dirname(shard))),
    folder: root,
    photo: downloadedPhotos(root, shards),
    async *entries(report) {
      for (const shard of shards) {
        const split = splitInName(dirname(shard));
        let uncounted = await failedDownloads(shard);
        for (const sample of await readShard(shard)) {
          const [metadata, place] = [metadataOf(sample), `${basename(shard)}/${sample.key}`];
          if (!metadata) reject(report, 'its JSON is damaged', place);
          else if ((metadata.status ?? 'success') !== 'success') {
            record(report.skipped, 'the download failed', place);
            uncounted--;
          } else if (!sample.photo) record(report.skipped, 'no photo', place);
          else {
            const caption = textOf(metadata.caption) || (sample.txt ?? '');
            yield { place, example: { image: idOf(shard, sample, metadata), caption, split } };
          }
        }
        if (uncounted > 0) record(report.skipped, 'the download failed', basename(shard), uncounted);
      }
    },
  };
}
