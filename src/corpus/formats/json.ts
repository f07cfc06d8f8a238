/** The shapes in which JSON holds rows: lists, the public corpora's files, pandas' six, and maps from photos. */
import { basename } from 'node:path';
import { isObject, type JsonItem, listOf, objectOf, parseJson, readJson, streamJson, textOf } from '../../io/json';
import { layoutOf, namesIn, plainColumns } from '../columns';
import { PHOTO_EXTENSION } from '../ids';
import { type Reading, record } from '../report';
import { DEV_ONLY, splitCalled } from '../splits';
import type { ReadOptions } from '../types';
import type { Row, Rows } from './table';

interface Shape extends Omit<Rows, 'read'> {
  /** The member that holds the rows, if not all do. */
  list?: string;
  /** The items, if they cannot be streamed. */
  items?: JsonItem[];
  rowsOf(item: JsonItem, place: string, report: Reading): unknown[];
}

/** The opening items of each member. */
type Members = Map<string | undefined, JsonItem[]>;

/** What a list of rows is called, in order of preference. The file that is a list has no name. */
const LISTS = [undefined, 'annotations', 'data', 'rows', 'results', 'captions', 'images'];
/** A shape shows in so many items of a list, or ten times as many members. */
const OPENING = 20;

export async function jsonRows(path: string, options: ReadOptions): Promise<Rows> {
  const [{ list, items, rowsOf, ...shape }, file] = [await shapeOf(path, options), basename(path)];
  async function* read(report: Reading): AsyncGenerator<Row> {
    for await (const item of items ?? streamJson(path, options.encoding)) {
      if (list !== undefined && item.name !== list) continue;
      const entry = item.index === undefined ? '' : ` entry ${item.index + 1}`;
      const place = `${file}${item.name ? ` "${item.name}"` : ''}${entry}`;
      for (const row of rowsOf(item, place, report)) {
        // Beside an image_id, COCO's id numbers the annotation, not the example.
        if (isObject(row) && 'image_id' in row && !options.columns?.id) row.id = undefined;
        yield { place, fields: isObject(row) ? row : 'not a JSON object' };
      }
    }
  }
  return { ...shape, read };
}

async function shapeOf(path: string, options: ReadOptions): Promise<Shape> {
  const [members, files] = [new Map() as Members, new Map<string, unknown>()];
  for await (const item of streamJson(path, options.encoding)) {
    const [{ name, index = 0 }, { id, file_name, sentences }] = [item, objectOf(item.value)];
    if (index < OPENING || name === 'columns') members.set(name, [...(members.get(name) ?? []), item]);
    if (name === 'images' && id !== undefined) files.set(textOf(id), file_name);
    // COCO's images may stand after its annotations.
    const isRows = name === 'images' ? sentences : LISTS.includes(name) && (name !== 'annotations' || files.size > 0);
    if ((isRows && index >= OPENING) || members.size > 10 * OPENING) break;
  }
  const valuesOf = (name?: string): unknown[] => members.get(name)?.map(({ value }) => value) ?? [];
  const holdsRows = ({ name, index, value }: JsonItem): boolean =>
    index !== undefined && (!name || isObject(value) || (name === 'data' && Array.isArray(value)));
  const [main] = LISTS.flatMap((name) => members.get(name)?.find(holdsRows) ?? []);
  if (!main) return objectShape(path, members, options);
  const [list, header] = [main.name, valuesOf('columns')];
  if (list === 'annotations') return cocoShape(files, options);
  if ('regions' in objectOf(main.value)) return { format: 'Visual Genome', heldOut: DEV_ONLY, rowsOf: regionsOf };
  const cells = valuesOf(list).map((row) => listOf(row).map(textOf));
  const named = (row: unknown[]): Record<string, unknown> =>
    Object.fromEntries(row.map((cell, at) => [textOf(header[at] ?? at + 1), cell]));
  const guessed = header.length > 0 ? undefined : plainColumns(cells, options);
  const format = list === 'images' ? 'Karpathy splits' : 'JSON list';
  return { format, list, guessed, rowsOf: ({ value }) => [Array.isArray(value) ? named(value) : value] };
}

/** An object with no list of rows: its members are photos, or else columns. */
async function objectShape(path: string, members: Members, options: ReadOptions): Promise<Shape> {
  const has = (role: 'caption' | 'photo', names: string[]): boolean => layoutOf(names, options)[role].length > 0;
  const [names, firsts] = [[...members.keys()].map(String), [...members.values()].map(([first]) => first)];
  const isPhoto = ({ name = '', value }: JsonItem): boolean =>
    PHOTO_EXTENSION.test(name) || has('caption', namesIn(value)) || /\d|\s/.test(textOf(value) && name + value);
  const isMap = names.length > 10 * OPENING || (!has('caption', names) && !has('photo', names) && firsts.some(isPhoto));
  const items = isMap ? undefined : transposed(objectOf(await readJson(path, options.encoding, parseJson)));
  // pandas numbers its rows from 0: such a key is no photo, and a column whose name is not known may be.
  const [{ name: key, value: first } = { name: '0', value: {} }] = items ?? firsts;
  const isKeyed = !has('photo', namesIn(first)) && !(key === '0' && (items || namesIn(first).length > 1));
  const rowsOf = ({ name = '', value }: JsonItem): unknown[] => {
    const given = isKeyed ? { image: name } : splitCalled(name) && { split: name };
    return [{ ...given, ...(isObject(value) ? value : { caption: value }) }];
  };
  return isMap
    ? { format: 'map from photo to captions', guessed: {}, rowsOf }
    : { format: 'JSON columns', items, rowsOf };
}

/** The rows of columns that are lists, or objects by row. An object with plain text in it is a single row. */
function transposed(columns: Record<string, unknown>): JsonItem[] {
  if (Object.values(columns).some(textOf)) return [{ name: '0', value: columns }];
  const lists = Object.entries(columns).map(([column, cells]) => [column, Object(cells)] as const);
  const rowAt = (name: string): unknown => Object.fromEntries(lists.map(([column, cells]) => [column, cells[name]]));
  return [...new Set(lists.flatMap(([, cells]) => Object.keys(cells)))].map((name) => ({ name, value: rowAt(name) }));
}

function cocoShape(files: Map<string, unknown>, { use }: ReadOptions): Shape {
  const rowsOf: Shape['rowsOf'] = ({ value }, place, { skipped }) => {
    const { image_id: id, is_precanned, is_rejected } = objectOf(value);
    const isLost = files.size > 0 && !files.has(textOf(id)) && !use;
    // VizWiz's own loader leaves these out.
    if (is_precanned || is_rejected) record(skipped, 'the caption is flagged as precanned or rejected', place);
    else if (isLost) record(skipped, 'its image_id is not among the images', place);
    else return [files.size > 0 ? { file_name: files.get(textOf(id)), ...objectOf(value) } : value];
    return [];
  };
  return { format: 'COCO captions', isOneSplit: true, list: 'annotations', rowsOf };
}

/** The paper's guide is a region's first object (section 4.1). Version 1.2 has `name`, later ones `names`. */
function regionsOf({ value }: JsonItem, place: string, report: Reading): unknown[] {
  const [photo, regions] = [objectOf(value), listOf(objectOf(value).regions).map(objectOf)];
  if (regions.length === 0) record(report.warnings, 'a photo has no regions', place);
  const isGraph = regions.some((region) => 'objects' in region);
  return regions.flatMap(({ image_id, region_id, phrase = '', objects }, index) => {
    const { name, names } = objectOf(listOf(objects)[0]);
    const guide = textOf(name).trim() || textOf(listOf(names)[0]).trim();
    if (guide || !isGraph) return { image: photo.image_id ?? photo.id ?? image_id, region_id, phrase, guide };
    record(report.skipped, 'the region has no object to be its guide', `${place}, region ${index + 1}`);
    return [];
  });
}
