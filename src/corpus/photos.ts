/** Finds a corpus's photos on disk. */
import { existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, UserError } from '../io/errors';
import { type Finder, nameIndex, PHOTO_EXTENSION } from './ids';

/** Where corpora keep photos: `Images`, `Flicker8k_Dataset`, `VG_100K_2`, `train2014`. */
const PHOTO_FOLDER = /image|photo|picture|img|flick|^vg_100k|^(train|val|validation|dev|test)\d*$/i;

const isOwn = (name: string): boolean => !/^(\.|~\$|__MACOSX$)/.test(name);
export const statOf = (path: string): Stats | undefined => (existsSync(path) ? statSync(path) : undefined);
export const isFolder = (path: string): boolean => statOf(path)?.isDirectory() ?? false;

/** A folder's entries in a fixed order, without what archivers, macOS and open spreadsheets leave there. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder).sort().filter(isOwn);
  } catch {
    return [];
  }
}

/** The folder, and those within it whose names match, down to `depth`. */
export function foldersWithin(folder: string, names: RegExp, depth: number): string[] {
  if (!isFolder(folder)) return [];
  const inner = depth > 0 ? listFolder(folder).filter((name) => names.test(name) && !PHOTO_EXTENSION.test(name)) : [];
  return [folder, ...inner.flatMap((name) => foldersWithin(join(folder, name), names, depth - 1))];
}

/** The paths of the files in `folders` whose names match. */
export function filesIn(folders: string[], names: RegExp): string[] {
  const named = (folder: string): string[] => listFolder(folder).filter((name) => names.test(name));
  return folders.flatMap((folder) => named(folder).map((name) => join(folder, name)));
}

/** Finds photos by path, file name or id in the `roots` and the usual folders in them. Looks at none until asked. */
export function photoFinder(roots: string[]): Finder {
  let folders: string[] | undefined;
  const indexes = new Map<string, Finder>();

  /** Windows and macOS ignore letter case in paths, so tables made there rely on it. */
  function loosely(path: string, isPhoto: boolean): string | undefined {
    const folder = isFolder(dirname(path)) || dirname(path) === path ? dirname(path) : loosely(dirname(path), false);
    if (folder === undefined) return undefined;
    const key = `${isPhoto} ${folder}`;
    const fits = (name: string): boolean => PHOTO_EXTENSION.test(name) === isPhoto;
    if (!indexes.has(key)) indexes.set(key, nameIndex(listFolder(folder).filter(fits)));
    const name = indexes.get(key)?.(basename(path));
    return name && join(folder, name);
  }

  return (image) => {
    folders ??= roots.flatMap((root) => foldersWithin(root, PHOTO_FOLDER, 2));
    const paths = folders.map((folder) => resolve(folder, image.replaceAll('\\', '/')));
    return paths.find((path) => statOf(path)?.isFile()) ?? paths.map((path) => loosely(path, true)).find(Boolean);
  };
}

export function photosIn(roots: string[]): (image: string) => Promise<Buffer> {
  const find = photoFinder(roots);
  return async (image) => {
    const path = find(image);
    if (!path) throw new UserError(`${image}: no such photo in ${roots.join(' or ')}.`);
    const bytes = await readFile(path).catch((error: unknown) => {
      throw new UserError(`${path}: the photo cannot be read (${messageOf(error)}).`);
    });
    if (bytes.length === 0) throw new UserError(`${path}: the photo's file is empty.`);
    return bytes;
  };
}
