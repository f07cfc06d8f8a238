/** What `match` and `chair` need of each photo: its file, and the classes that have a box in it. */
import { win32 } from 'node:path';
import { nameIndex } from '../corpus/ids';
import { isFolder, photoFinder } from '../corpus/photos';
import { UserError } from '../io/errors';
import { isObject, streamJson } from '../io/json';
import { listIds, type ScoredCaption } from './items';

/** Finds each photo as a corpus would, or else by the last part of its path. */
export function withPhotos(captions: readonly ScoredCaption[], folder: string): ScoredCaption[] {
  if (!isFolder(folder)) throw new UserError(`${folder}: no such folder.`);
  const inFolder = photoFinder([folder]);
  const find = (name: string): string | undefined => inFolder(name) ?? inFolder(win32.basename(name));
  return lookUp(captions, find, `${folder} has no photo for`).map(([caption, photo]) => ({ ...caption, photo }));
}

/** Adds the classes from a file of COCO instances, in which a photo is known by its id or its file name. */
export async function withObjects(captions: readonly ScoredCaption[], path: string): Promise<ScoredCaption[]> {
  const classNames = new Map<unknown, string>();
  const photoIds = new Map<string, string>();
  const boxes = new Map<string, Set<unknown>>();
  for await (const { name: list, value } of streamJson(path)) {
    if (!isObject(value)) continue;
    if (list === 'categories') classNames.set(value.id, String(value.name));
    else if (list === 'images') photoIds.set(`${value.id}`, `${value.id}`).set(`${value.file_name}`, `${value.id}`);
    else if (list === 'annotations')
      boxes.set(`${value.image_id}`, (boxes.get(`${value.image_id}`) ?? new Set()).add(value.category_id));
  }
  if (classNames.size === 0) {
    throw new UserError(`${path}: no "categories". CHAIR needs class boxes, as in COCO's instances_val2014.json.`);
  }
  const named = nameIndex([...photoIds.keys()].filter((name) => photoIds.get(name) !== name));
  return lookUp(
    captions,
    (name) => photoIds.get(name) ?? photoIds.get(named(name) ?? ''),
    `${path} lists no photo for`,
  ).map(([caption, photoId]) => ({
    ...caption,
    objects: [...(boxes.get(photoId) ?? [])].flatMap((category) => classNames.get(category) ?? []),
  }));
}

function lookUp(
  captions: readonly ScoredCaption[],
  find: (name: string) => string | undefined,
  fault: string,
): [ScoredCaption, string][] {
  const found = captions.map(({ id, image }) => find(String(image ?? id)));
  const missing = new Set(captions.flatMap(({ id, image }, position) => (found[position] ? [] : String(image ?? id))));
  if (missing.size > 0) throw new UserError(`${fault}: ${listIds([...missing])}. Nothing was scored.`);
  return captions.map((caption, position) => [caption, found[position]!]);
}
