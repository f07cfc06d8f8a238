/** Which field of a row holds what, whichever tool wrote it. */
import { UserError } from '../io/errors';
import { isObject, objectOf } from '../io/json';
import { noColumn, plainName } from '../io/tables';
import { isUrl, PHOTO_EXTENSION } from './ids';
import { splitCalled } from './splits';
import type { ColumnRole, Columns, ReadOptions } from './types';

/** The fields that play each role; only captions have several. `photo` lists all that could name the photo. */
export type Layout = Record<keyof typeof NAMES | 'photo', string[]>;

const PREDICTIONS = 'prediction pred predicted_caption pred_caption generated_caption generated_text hypothesis';
/** In order of preference. docs/formats.md lists them too. */
const NAMES = {
  image: 'image file_name filename image_name image_path image_file photo img img_path img_name file_path file path',
  image_id: 'image_id cocoid img_id photo_id image/key',
  url: 'url image_url',
  number: 'imgid',
  id: 'id',
  guide: 'guide guiding_text',
  split: 'split',
  caption: `caption captions reference references text sentence phrase comment caption_str reference_strs raw sentences
    description alt_text ground_truth refs ref candidate ${PREDICTIONS}`,
};

const bare = (name: string): string => plainName(name).replace(/(?<!^img)_/g, '');

/** A row's fields, and those within them, as `en.caption` is. */
export function namesIn(value: unknown, depth = 3): string[] {
  const fields = depth > 0 ? objectOf(Array.isArray(value) ? value[0] : value) : {};
  const within = (name: string): string[] => namesIn(fields[name], depth - 1).map((inner) => `${name}.${inner}`);
  return Object.keys(fields).flatMap((name) => (typeof fields[name] === 'object' ? [name, ...within(name)] : name));
}

export function valueAt(value: unknown, name: string): unknown {
  if (Array.isArray(value)) return value.map((item) => (isObject(item) ? valueAt(item, name) : undefined));
  if (!isObject(value) || !name.includes('.') || name in value) return objectOf(value)[name];
  const outer = Object.keys(value).find((key) => name.startsWith(`${key}.`));
  return outer && valueAt(value[outer], name.slice(outer.length + 1));
}

/** The fields that the user calls `a` or `a+b`, if the file has them. */
function fieldsCalled(given: string | undefined, names: string[]): string[] | undefined {
  const found = given?.split('+').map((wanted) => names.find((name) => bare(name) === bare(wanted)));
  return found?.every((name) => name !== undefined) ? found : undefined;
}

/** A file that lacks a named column takes the usual one, since `score` reads files that differ. But one must have it. */
export function checkColumns(files: { path: string; fields?: string[] }[], columns: Columns = {}): void {
  const names = [...new Set(files.flatMap(({ fields = [] }) => fields))];
  const absent = Object.values(columns).find((given) => given && !fieldsCalled(given, names));
  if (absent) throw new UserError(`${files.map(({ path }) => path).join(', ')}: ${noColumn(absent, names)}.`);
}

export function layoutOf(names: string[], { columns = {}, use }: ReadOptions, guessed: Columns = {}): Layout {
  const plain = names.map((name) => (name === columns.guide ? '' : bare(name)));
  const fieldsFor = (role: string, usual: string): string[] => {
    const given = fieldsCalled(columns[role as ColumnRole], names) ?? fieldsCalled(guessed[role as ColumnRole], names);
    if (given) return given;
    // A table of outputs often holds its references too.
    const order = role === 'caption' && use === 'candidates' ? `${PREDICTIONS} ${usual}` : usual;
    const known = role === 'caption' ? plain.map((name) => name.replace(/\.?\d+$/, '')) : plain;
    for (const wanted of order.split(/\s+/).map(bare)) {
      const found = names.filter((_, at) => known[at] === wanted);
      // On its own, "text2" is not the start of a series.
      if (found.length > 1 || found.some((name) => !/[2-9]$/.test(name))) return found;
    }
    return role === 'caption' ? names.filter((name) => /^[^.]+\.captions?$/i.test(name)) : [];
  };
  const layout = Object.fromEntries(Object.entries(NAMES).map(([role, usual]) => [role, fieldsFor(role, usual)]));
  return { ...layout, photo: [...layout.image, ...layout.image_id, ...layout.url, ...layout.id] } as Layout;
}

function kindOf(cell: string): string {
  if (isUrl(cell) || (PHOTO_EXTENSION.test(cell) && !/[\t;|]/.test(cell))) return 'image';
  if (/^[^\s;|]*\d[^\s;|]*$/.test(cell)) return 'id';
  return splitCalled(cell) ? 'split' : cell && 'text';
}

/** The roles of columns with no names, counted from 1. A first row that differs from most is a header after all. */
export function plainColumns(rows: string[][], { columns: given }: ReadOptions): Columns | undefined {
  const [kinds, ...others] = rows.map((cells) => cells.map((cell) => kindOf(cell.trim())));
  const isSole = (kind: string): boolean => kinds.filter((each) => each === kind).length === 1;
  const only = (kind: string): string | undefined => (isSole(kind) ? String(kinds.indexOf(kind) + 1) : undefined);
  const columns = { image: only('image') ?? only('id'), caption: only('text'), split: only('split') };
  const isPlain = (columns.image ?? Number(given?.image)) && (columns.caption ?? parseInt(given?.caption ?? ''));
  const isUsual = kinds.length > 1 && 2 * others.filter((each) => `${each}` === `${kinds}`).length >= others.length;
  return isPlain && isUsual ? columns : undefined;
}

const STRING = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/gs;
/** As JSON, Python or NumPy prints a list: the last puts no commas in it. */
const PRINTED_LIST = new RegExp(`^\\[\\s*(?:(?:${STRING.source})[\\s,]*)*\\]$`, 's');

function unescaped(literal: string): string {
  return literal.slice(1, -1).replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-f]{5}|.)/gs, (_, code: string) => {
    return code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : code.replace(/[nrt]/, ' ');
  });
}

/** The captions in a field: text, a list, a list printed into a cell, or objects such as Karpathy's `{ raw }`. */
export function captionsIn(value: unknown, depth = 5): unknown[] {
  if (typeof value === 'string' && PRINTED_LIST.test(value)) return (value.match(STRING) ?? []).map(unescaped);
  if (typeof value !== 'object' || value === null || depth === 0) return [value ?? ''];
  if (Array.isArray(value)) return value.flatMap((item) => captionsIn(item, depth - 1));
  const { raw, caption, text, sentence } = objectOf(value);
  return captionsIn(raw ?? caption ?? text ?? sentence ?? false, depth - 1);
}
