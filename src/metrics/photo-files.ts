/** What `match` and `chair` need of each photo: its file, and the classes that have a box in it. */
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { UserError } from '../io/errors';
import { isObject, streamJson } from '../io/json';
import { listIds, type ScoredCaption } from './items';

const PHOTO_FILE = /\.(jpe?g|png|webp|gif|tiff?|avif)$/i;

/** Finds each photo by its id as a file name, with or without the extension, or as the number in a COCO file name. */
export function withPhotos(captions: readonly ScoredCaption[], folder: string): ScoredCaption[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new UserError(`${folder}: no such folder.`);
  const files = new Map<string, string>();
  for (const file of readdirSync(folder).filter((name) => PHOTO_FILE.test(name))) {
    const cocoNumber = /^(?:COCO_\w+_)?(\d{12})\./.exec(file)?.[1];
    files.set(cocoNumber ? String(Number(cocoNumber)) : parse(file).name, file).set(parse(file).name, file);
  }
  const find = (name: string): string | undefined =>
    [name, files.get(name), parse(name).base].flatMap((file) => (file ? join(folder, file) : [])).find(existsSync);
  return lookUp(captions, find, `${folder} has no photo for`).map(([caption, photo]) => ({ ...caption, photo }));
}

/** Adds the classes from a file of COCO instances, in which a photo is known by its id or its file name. */
export async function withObjects(captions: readonly ScoredCaption[], path: string): Promise<ScoredCaption[]> {
  const classNames = new Map<unknown, string>();
  const photoIds = new Map<string, string>();
  const boxes = new Map<string, Set<unknown>>();
  for await (const { list, value } of streamJson(path, ['$.images.*', '$.annotations.*', '$.categories.*'])) {
    if (!isObject(value)) continue;
    if (list === 'categories') classNames.set(value.id, String(value.name));
    else if (list === 'images') photoIds.set(`${value.id}`, `${value.id}`).set(`${value.file_name}`, `${value.id}`);
    else boxes.set(`${value.image_id}`, (boxes.get(`${value.image_id}`) ?? new Set()).add(value.category_id));
  }
  if (classNames.size === 0) {
    throw new UserError(`${path}: no "categories". CHAIR needs class boxes, as in COCO's instances_val2014.json.`);
  }
  return lookUp(captions, (name) => photoIds.get(name), `${path} lists no photo for`).map(([caption, photoId]) => ({
    ...caption,
    objects: [...(boxes.get(photoId) ?? [])].flatMap((category) => classNames.get(category) ?? []),
  }));
}

function lookUp(
  captions: readonly ScoredCaption[],
  find: (name: string) => string | undefined,
  fault: string,
): [ScoredCaption, string][] {
  const found = captions.map(({ id, image }) => (image === undefined ? undefined : find(image)) ?? find(String(id)));
  const missing = new Set(captions.flatMap(({ id, image }, position) => (found[position] ? [] : String(image ?? id))));
  if (missing.size > 0) throw new UserError(`${fault}: ${listIds([...missing])}. Nothing was scored.`);
  return captions.map((caption, position) => [caption, found[position]!]);
}
