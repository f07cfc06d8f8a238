/** The files that captions come in: COCO captions and results, Karpathy's splits, Flickr8k's token file, tables. */
import { statSync } from 'node:fs';
import { UserError } from '../io/errors';
import { isObject, type JsonItem, type JsonObject, MAX_JSON_LENGTH, streamJson } from '../io/json';
import { streamJsonList } from '../io/json-list';
import { firstLines, readLines, readText } from '../io/lines';
import { hasColumns, readTable, type TableOptions } from '../io/tables';

/** A caption, with at least one of the three ids. */
export interface CaptionRow {
  /** The example's own id. */
  id?: string;
  /** The photo's id, as in COCO's `image_id`. */
  imageId?: string;
  /** The photo's file name. */
  image?: string;
  guide?: string;
  caption: string;
  /** Where in its file the caption stands: "line 3", or "entry 3" in JSON. */
  place: string;
}

const TABLE: TableOptions<'caption' | 'id' | 'image_id' | 'image' | 'guide'> = {
  columns: ['caption'],
  optional: ['id', 'image_id', 'image', 'guide'],
  aliases: { caption: ['captions', 'reference', 'references', 'text'], image: ['file_name', 'filename'] },
};
const TOKEN_LINE = /^\s*"?([^\t]+?)#\d+"?(?:[\t ,;](.*))?$/s;

/** Reads a file of references or candidates, telling its format by its content. */
export async function readCaptionFile(path: string, encoding?: string): Promise<CaptionRow[]> {
  const rows = await (await readerFor(path, encoding))(path, encoding);
  if (rows.length === 0) {
    throw new UserError(
      `${path}: no captions found. Give COCO captions or results, Flickr8k's token file, ` +
        'or a table or JSON Lines with "id" and "caption".',
    );
  }
  return rows;
}

async function readerFor(path: string, encoding?: string): Promise<typeof readCaptionFile> {
  let opening = '';
  for await (const piece of readText(path, encoding)) if ((opening = piece.trimStart())) break;
  if (/^\[\s*[{["\]]/.test(opening)) return readResults;
  if (opening.startsWith('{')) {
    const isJsonLines = /^\{[^\r\n]*\}[ \t]*([\r\n]|$)/.test(opening) && !/"(annotations|images)"\s*:/.test(opening);
    return isJsonLines ? readRows : readCoco;
  }
  if (await hasColumns(path, { ...TABLE, encoding })) return readRows;
  return (await firstLines(path, 5, encoding)).some(({ text }) => TOKEN_LINE.test(text)) ? readTokenFile : readRows;
}

async function readResults(path: string, encoding?: string): Promise<CaptionRow[]> {
  const rows: CaptionRow[] = [];
  let entry = 0;
  for await (const value of streamJsonList(path, encoding)) rows.push(...rowsOf(value, path, `entry ${++entry}`));
  return rows;
}

async function readCoco(path: string, encoding?: string): Promise<CaptionRow[]> {
  const rows: CaptionRow[] = [];
  const fileNames = new Map<string | undefined, string>();
  const items = (await parsedAtOnce(path, encoding)) ?? streamJson(path, ['$.images.*', '$.annotations.*'], encoding);
  for await (const { list, key, value } of items) {
    const place = `${list} entry ${Number(key) + 1}`;
    if (list === 'annotations') rows.push(...rowsOf(value, path, place));
    else if (isObject(value) && Array.isArray(value.sentences)) rows.push(...rowsOf(fromKarpathy(value), path, place));
    else if (isObject(value) && typeof value.file_name === 'string') fileNames.set(String(value.id), value.file_name);
  }
  for (const row of rows) row.image ??= fileNames.get(row.imageId);
  return rows;
}

/** Several times quicker than the stream, which is left with files that are too long, and with finding a fault's line. */
async function parsedAtOnce(path: string, encoding?: string): Promise<JsonItem[] | undefined> {
  if (statSync(path).size > MAX_JSON_LENGTH) return undefined;
  let text = '';
  for await (const piece of readText(path, encoding)) text += piece;
  try {
    const whole = JSON.parse(text) as Record<string, unknown[] | undefined>;
    return ['images', 'annotations'].flatMap((list) => (whole[list] ?? []).map((value, key) => ({ list, key, value })));
  } catch {
    return undefined;
  }
}

function fromKarpathy({ cocoid, filename, sentences }: JsonObject): JsonObject {
  const caption = (sentences as unknown[]).map((sentence) => (isObject(sentence) ? sentence.raw : undefined));
  return { image_id: cocoid, image: filename, caption };
}

async function readRows(path: string, encoding?: string): Promise<CaptionRow[]> {
  const rows: CaptionRow[] = [];
  for await (const { line, cells } of readTable(path, { ...TABLE, encoding })) {
    const ids = { id: cells.id || undefined, imageId: cells.image_id || undefined, image: cells.image || undefined };
    rows.push(...withCaptions(ids, cells.guide, listOrText(cells.caption), path, `line ${line}`));
  }
  return rows;
}

/** A row of JSON Lines may list several references, which `readTable` hands over as JSON. */
function listOrText(cell: string): unknown {
  try {
    return /^\[".*"\]$/s.test(cell) ? JSON.parse(cell) : cell;
  } catch {
    return cell;
  }
}

async function readTokenFile(path: string, encoding?: string): Promise<CaptionRow[]> {
  const rows: CaptionRow[] = [];
  for await (const { line, text } of readLines(path, encoding)) {
    if (/^[\s,;]*$/.test(text)) continue;
    const match = TOKEN_LINE.exec(text);
    if (!match) throw new UserError(`${path} line ${line}: expected "photo.jpg#0", a tab and a caption.`);
    const [, image, caption = ''] = match;
    if (caption.trim().includes('\t')) {
      throw new UserError(`${path} line ${line}: a third column, or a tab inside the caption. Take it out.`);
    }
    rows.push(...withCaptions({ image }, undefined, caption, path, `line ${line}`));
  }
  return rows;
}

function rowsOf(entry: unknown, path: string, place: string): CaptionRow[] {
  if (!isObject(entry)) throw new UserError(`${path} ${place}: expected an object with "image_id" and "caption".`);
  const field = (name: string): string | undefined => textOf(entry[name], `${path} ${place}: "${name}"`);
  const captions = 'caption' in entry ? (entry.caption ?? '') : (entry.captions ?? entry.references);
  if (captions === undefined) {
    throw new UserError(`${path} ${place}: no "caption" (found: ${Object.keys(entry).join(', ')}).`);
  }
  const imageId = field('image_id');
  // Beside an image_id, COCO's id numbers the annotation, not the example.
  const ids = { id: imageId === undefined ? field('id') : undefined, imageId, image: field('image') };
  return withCaptions(ids, field('guide'), captions, path, place);
}

function textOf(value: unknown, what: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === 'string') return value.trim() || undefined;
  if (Number.isSafeInteger(value)) return String(value);
  throw new UserError(`${what} must be text or a whole number of at most 15 digits. Put it in quotation marks.`);
}

function withCaptions(
  { id, imageId, image }: Pick<CaptionRow, 'id' | 'imageId' | 'image'>,
  guide: string | undefined,
  captions: unknown,
  path: string,
  place: string,
): CaptionRow[] {
  if ((id ?? imageId ?? image) === undefined) {
    throw new UserError(`${path} ${place}: the caption has no id. Give it an "id", an "image_id" or an "image".`);
  }
  return (Array.isArray(captions) ? captions : [captions]).map((caption: unknown) => {
    if (typeof caption !== 'string') throw new UserError(`${path} ${place}: the caption must be text.`);
    // An accent may be saved in its letter or after it, and is the same word either way.
    return { id, imageId, image, guide: guide?.normalize() || undefined, caption: caption.normalize(), place };
  });
}
