/** Finds a corpus's photos on disk. */
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, UserError } from '../io/errors';

export const PHOTO_EXTENSION = /\.(jpe?g|jfif|png|webp|gif|tiff?|avif|heic|bmp)$/i;

/** Where corpora keep photos: `Images`, `Flicker8k_Dataset`, `VG_100K_2`, `train2014`. */
const PHOTO_FOLDER = /image|photo|picture|img|flick|^vg_100k|^(train|val|validation|dev|test)\d*$/i;

/** A folder's entries in a fixed order, without what archivers, macOS and open spreadsheets leave there. */
export async function listFolder(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((name) => !/^(\.|~\$|__MACOSX$)/.test(name)).sort();
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** The folder, and those within it whose names match, down to `depth`. */
export async function foldersWithin(folder: string, names: RegExp, depth: number): Promise<string[]> {
  if (!(await isFolder(folder))) return [];
  const found = [folder];
  for (const name of depth > 0 ? await listFolder(folder).catch(() => []) : []) {
    if (!names.test(name) || PHOTO_EXTENSION.test(name)) continue;
    found.push(...(await foldersWithin(join(folder, name), names, depth - 1)));
  }
  return found;
}

/** Windows and macOS match file names in this way, so tables made there rely on it. */
function looseName(name: string): string {
  return name.normalize('NFC').toLowerCase();
}

/** The ids that a photo goes by in other corpora: Flickr8k's `12_ab34cd56ef.jpg` and COCO's `…_000000000012.jpg` are 12. */
function idsOf(name: string): string[] {
  const stem = name.replace(PHOTO_EXTENSION, '');
  const id = /^(\d+)_[0-9a-f]{10}$/.exec(stem)?.[1] ?? /^(?:coco_[a-z]+\d{4}_)?(?=\d{12}$)0*(\d+)$/.exec(stem)?.[1];
  return id ? [stem, id, `${id}.jpg`] : [stem];
}

async function indexFolder(folder: string): Promise<Map<string, string>> {
  const names = (await listFolder(folder).catch(() => [])).filter((name) => PHOTO_EXTENSION.test(name));
  const aliases = names.flatMap((name) => idsOf(looseName(name)).map((id) => [id, name] as const));
  return new Map([...aliases, ...names.map((name) => [looseName(name), name] as const)]);
}

/** Reads photos by file name, path or id from the `roots` and the usual folders in them. Looks at none until asked. */
export function photosIn(roots: string[]): (image: string) => Promise<Buffer> {
  let folders: Promise<string[][]> | undefined;
  const indexes = new Map<string, Promise<Map<string, string>>>();

  async function findLoosely(path: string): Promise<string | undefined> {
    const folder = dirname(path);
    if (!indexes.has(folder)) indexes.set(folder, indexFolder(folder));
    const name = (await indexes.get(folder))?.get(looseName(basename(path)));
    return name && join(folder, name);
  }

  async function find(image: string): Promise<string | undefined> {
    folders ??= Promise.all(roots.map((root) => foldersWithin(root, PHOTO_FOLDER, 2)));
    const paths = (await folders).flat().map((folder) => resolve(folder, image.replaceAll('\\', '/')));
    for (const path of paths) if ((await stat(path).catch(() => undefined))?.isFile()) return path;
    for (const path of paths) {
      const found = await findLoosely(path);
      if (found) return found;
    }
    return undefined;
  }

  return async (image) => {
    const path = await find(image);
    if (!path) throw new UserError(`${image}: no such photo in ${roots.join(' or ')}.`);
    const bytes = await readFile(path).catch((error: unknown) => {
      throw new UserError(`${path}: the photo cannot be read (${messageOf(error)}).`);
    });
    if (bytes.length === 0) throw new UserError(`${path}: the photo's file is empty.`);
    return bytes;
  };
}
