/** img2dataset's shards: `00000/` folders or `00000.tar` files, in which a sample is the files that share a key. */
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { extract } from 'tar-stream';
import { messageOf, UserError } from '../../io/errors';
import { filesIn, foldersWithin, isFolder, listFolder, PHOTO_EXTENSION } from '../photos';

const SHARD = /^\d{5,}(\.tar)?$/;
/** In bytes. A sample's JSON is about a kilobyte, or some tens with its EXIF. */
const MAX_TEXT_SIZE = 16_000_000;

/** A whole file, or a range of bytes in a tar file. */
export interface Location {
  path: string;
  start?: number;
  size?: number;
}

export interface Sample {
  key: string;
  json?: string;
  txt?: string;
  photo?: Location;
}

/** The shards in a folder and, down to `depth`, in the folders within it. */
export function findShards(folder: string, depth: number): string[] {
  return filesIn(foldersWithin(folder, /^(?!\d{5,}$)/, depth), SHARD);
}

export function readLocation({ path, start, size }: Location): Promise<Buffer> {
  if (start === undefined || size === undefined) return readFile(path);
  return buffer(createReadStream(path, { start, end: start + size - 1 }));
}

interface Member {
  name: string;
  location: Location;
  text(): Promise<string>;
}

async function* folderMembers(folder: string): AsyncGenerator<Member> {
  for (const name of listFolder(folder)) {
    const path = join(folder, name);
    yield { name, location: { path }, text: () => readFile(path, 'utf8') };
  }
}

async function* tarMembers(path: string): AsyncGenerator<Member> {
  const [file, entries] = [createReadStream(path), extract()];
  file.on('error', (error) => entries.destroy(error)).pipe(entries);
  try {
    for await (const entry of entries) {
      const { name, size = 0, byteOffset } = entry.header as typeof entry.header & { byteOffset: number };
      const isText = /\.(json|txt)$/.test(name) && size <= MAX_TEXT_SIZE;
      const text = isText ? (await buffer(entry)).toString() : '';
      entry.on('error', () => undefined).resume(); // The loop reports the same error.
      if (size === 0 || basename(name).startsWith('.')) continue;
      yield { name: basename(name), location: { path, start: byteOffset, size }, text: async () => text };
    }
  } catch (error) {
    throw new UserError(
      `${path}: the shard is damaged or cut short (${messageOf(error)}). Download it again, or remove it.`,
    );
  } finally {
    file.destroy();
  }
}

/** A shard's samples, in the order of their keys. */
export async function readShard(shard: string): Promise<Sample[]> {
  const samples = new Map<string, Sample>();
  for await (const { name, location, text } of isFolder(shard) ? folderMembers(shard) : tarMembers(shard)) {
    const extension = extname(name);
    const key = basename(name, extension);
    const sample = samples.get(key) ?? { key };
    if (extension === '.json') sample.json = await text();
    else if (extension === '.txt') sample.txt = await text();
    else if (PHOTO_EXTENSION.test(name)) sample.photo = location;
    else continue;
    samples.set(key, sample);
  }
  return [...samples.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
}
