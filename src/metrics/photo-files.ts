/** What `match` and `chair` need of each photo: its file, and the classes that have a box in it. */
import { win32 } from 'node:path';
import { type Finder, nameIndex } from '../corpus/ids';
import { isFolder, photoFinder } from '../corpus/photos';
import { UserError } from '../io/errors';
import { objectOf, streamJson } from '../io/json';
import { listIds, type ScoredCaption } from './items';

/** Finds each photo as a corpus would, or else by the last part of its path. */
export function withPhotos(captions: readonly ScoredCaption[], folder: string): ScoredCaption[] {
  if (!isFolder(folder)) throw new UserError(`${folder}: no such folder.`);
  const inFolder = photoFinder([folder]);
  const find: Finder = (name) => inFolder(name) ?? inFolder(win32.basename(name));
  const photos = lookUp(captions, find, `${folder} has no photo for`);
  return captions.map((caption, at) => ({ ...caption, photo: photos[at] }));
}

/** Adds the classes from a file of COCO instances, in which a photo is known by its id or its file name. */
export async function withObjects(captions: readonly ScoredCaption[], path: string): Promise<ScoredCaption[]> {
  const classNames = new Map<unknown, string>();
  const [files, boxes] = [new Map<string, string>(), new Map<string, Set<unknown>>()];
  for await (const { name: list, value } of streamJson(path)) {
    const { id, name, file_name, image_id, category_id } = objectOf(value);
    if (list === 'categories') classNames.set(id, String(name));
    if (list === 'images') files.set(`${file_name}`, `${id}`);
    if (list === 'annotations') boxes.set(`${image_id}`, (boxes.get(`${image_id}`) ?? new Set()).add(category_id));
  }
  if (classNames.size === 0) {
    throw new UserError(`${path}: no "categories". CHAIR needs class boxes, as in COCO's instances_val2014.json.`);
  }
  const [ids, named] = [new Set(files.values()), nameIndex([...files.keys()])];
  const find: Finder = (name) => (ids.has(name) ? name : files.get(named(name) ?? ''));
  const found = lookUp(captions, find, `${path} lists no photo for`).map((id) => [...(boxes.get(id) ?? [])]);
  return captions.map((caption, at) => ({ ...caption, objects: found[at].flatMap((id) => classNames.get(id) ?? []) }));
}

function lookUp(captions: readonly ScoredCaption[], find: Finder, fault: string): string[] {
  const names = captions.map(({ id, image }) => `${image ?? id}`);
  const found = new Map([...new Set(names)].map((name) => [name, find(name)]));
  const missing = [...found.keys()].filter((name) => !found.get(name));
  if (missing.length > 0) throw new UserError(`${fault}: ${listIds(missing)}. Nothing was scored.`);
  return names.map((name) => found.get(name)!);
}
