/** img2dataset's shards: `00000/` folders or `00000.tar` files, in which a sample is the files that share a key. */
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { parse } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { messageOf, UserError } from '../../io/errors';
import { PHOTO_EXTENSION } from '../ids';
import { filesIn, foldersWithin, isFolder } from '../photos';

const SHARD = /^\d{5,}(\.tar)?$/;
/** In bytes. A sample's JSON is about a kilobyte, or some tens with its EXIF. */
const MAX_TEXT_SIZE = 16_000_000;

/** A whole file, or the bytes of a tar file from `start` to `end`, both included. */
export type Location = { path: string; start?: number; end?: number };
export type Sample = { key: string; json?: string; txt?: string; photo?: Location };

/** The shards in a folder and, down to `depth`, in the folders within it. */
export function findShards(folder: string, depth: number): string[] {
  return filesIn(foldersWithin(folder, /^(?!\d{5,}$)/, depth), SHARD);
}

/** A shard's samples, in the order of their keys. */
export async function readShard(shard: string): Promise<Sample[]> {
  const [samples, { extract }] = [new Map<string, Sample>(), await import('tar-stream')];
  const add = async (path: string, location: Location, read: () => Promise<Buffer>, size = 1): Promise<void> => {
    const { name: key, ext } = parse(path);
    const isText = (ext === '.json' || ext === '.txt') && size <= MAX_TEXT_SIZE;
    if (key.startsWith('.') || size === 0 || !(isText || PHOTO_EXTENSION.test(ext))) return;
    const part = isText ? { [ext.slice(1)]: String(await read()) } : { photo: location };
    samples.set(key, { key, ...samples.get(key), ...part });
  };
  for (const path of filesIn([shard], /./)) await add(path, { path }, () => readFile(path));
  try {
    for await (const entry of isFolder(shard) ? [] : pipeline(createReadStream(shard), extract(), () => {})) {
      const { name, size = 0, byteOffset } = entry.header as typeof entry.header & { byteOffset: number };
      await add(name, { path: shard, start: byteOffset, end: byteOffset + size - 1 }, () => buffer(entry), size);
      entry.on('error', () => undefined).resume(); // The loop reports the same error.
    }
  } catch (error) {
    const advice = 'Download it again, or remove it';
    throw new UserError(`${shard}: the shard is damaged or cut short (${messageOf(error)}). ${advice}.`);
  }
  return [...samples.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
}
