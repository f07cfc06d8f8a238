/** The files under a folder of downloads, whether their zip archives are unpacked or not. */
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { type Entry, open, type Options, type ZipFile } from 'yauzl';
import { messageOf, UserError } from '../io/errors';
import { PHOTO_EXTENSION } from './ids';
import { isFolder, listFolder } from './photos';

export interface Download {
  /** Its path; in an archive, the archive's path and its own. */
  place: string;
  read(): Promise<Buffer>;
}

export interface Downloads {
  /** By file name, without folders. Of several files with one name, the first. */
  files: Map<string, Download>;
  close(): void;
}

/** Enough for `coco/images/train2014`, and an end to links that go in a circle. */
const MAX_DEPTH = 5;

function damaged(place: string, error: unknown): UserError {
  return new UserError(`${place}: the archive is damaged or cut short (${messageOf(error)}). Download it again.`);
}

function entriesOf(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  return new Promise((resolve, reject) => {
    zip.on('entry', (entry: Entry) => entries.push(entry));
    zip.on('end', () => resolve(entries)).on('error', reject);
  });
}

/** Lists the files, and reads none. The caller closes it. */
export async function openDownloads(root: string): Promise<Downloads> {
  if (!isFolder(root)) throw new UserError(`${root}: no such folder of downloads.`);
  const [files, archives]: [Downloads['files'], ZipFile[]] = [new Map(), []];
  const close = (): void => archives.forEach((zip) => zip.close());
  const add = (place: string, read: Download['read']): void => {
    if (!files.has(basename(place))) files.set(basename(place), { place, read });
  };

  async function addArchive(path: string): Promise<void> {
    const zip = await promisify<string, Options, ZipFile>(open)(path, { autoClose: false });
    archives.push(zip);
    const streamOf = promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
    for (const entry of await entriesOf(zip)) {
      const place = join(path, entry.fileName);
      add(place, () =>
        streamOf(entry)
          .then(buffer)
          .catch((error: unknown) => Promise.reject(damaged(place, error))),
      );
    }
  }

  async function addFolder(folder: string, depth: number): Promise<void> {
    for (const name of listFolder(folder)) {
      const path = join(folder, name);
      if (!PHOTO_EXTENSION.test(name) && isFolder(path)) {
        if (depth < MAX_DEPTH) await addFolder(path, depth + 1);
      } else if (/\.zip$/i.test(name)) await addArchive(path).catch((error) => Promise.reject(damaged(path, error)));
      else add(path, () => readFile(path));
    }
  }

  try {
    await addFolder(root, 0);
  } catch (error) {
    close();
    throw error;
  }
  return { files, close };
}
