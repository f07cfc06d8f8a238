/** The bottom-up features of Anderson et al. 2018: a line per photo, with its boxes and features in base64. */
import { createReadStream } from 'node:fs';
import { UserError } from './errors';
import type { FeatureRows } from './feature-table';
import { readBytes } from './safetensors';

const COLUMNS = ['image_id', 'image_w', 'image_h', 'num_boxes', 'boxes', 'features'];
const TOP_REGIONS = 16;
/** The published files reach 1.1 MB a line, with 100 boxes. */
const MAX_LINE_BYTES = 64 * 2 ** 20;

interface Line {
  text: string;
  number: number;
  start: number;
}

interface Row {
  /** Where the base64 text of the features starts in the file. */
  start: number;
  boxes: number;
  width: number;
  line: number;
}

/** Lines as Latin-1, so that a place in the text is a place in the file. */
async function* linesOf(path: string): AsyncIterable<Line> {
  const line: Line = { text: '', number: 1, start: 0 };
  for await (const chunk of createReadStream(path, { encoding: 'latin1', highWaterMark: 2 ** 20 })) {
    const [rest, ...others] = (chunk as string).split('\n');
    line.text += rest;
    if (line.text.length > MAX_LINE_BYTES) {
      throw new UserError(`${path} line ${line.number}: over ${MAX_LINE_BYTES / 2 ** 20} MB, the limit for one photo.`);
    }
    for (const text of others) {
      yield { ...line };
      Object.assign(line, { text, number: line.number + 1, start: line.start + line.text.length + 1 });
    }
  }
  yield line;
}

/** Python 3 writes base64 bytes as b'…', unless they are decoded first. */
function withoutQuotes(field: string): string {
  return field.startsWith("b'") && field.endsWith("'") ? field.slice(2, -1) : field;
}

function floatsIn(field: string): number {
  return Buffer.byteLength(withoutQuotes(field), 'base64') / 4;
}

/** The row, or what is wrong with it. `width` is that of the rows before it. */
function parseRow(line: Line, fields: string[], width: number | undefined): Row | string {
  if (fields.length !== COLUMNS.length) return `${fields.length} columns, not the 6 of ${COLUMNS.join(', ')}`;
  const boxes = Number(fields[3]);
  if (!Number.isInteger(boxes) || boxes < 1) return `num_boxes is "${fields[3].slice(0, 20)}", not a count`;
  if (floatsIn(fields[4]) !== 4 * boxes) return `the boxes column does not hold ${boxes} boxes`;
  const ownWidth = floatsIn(fields[5]) / boxes;
  if (!Number.isInteger(ownWidth) || ownWidth < 1 || ownWidth !== (width ?? ownWidth)) {
    return `the features column does not hold ${boxes} × ${width ?? 'a whole number of'} values; it may be cut short`;
  }
  const start = line.start + line.text.lastIndexOf(withoutQuotes(fields[5]));
  return { start, boxes, width: ownWidth, line: line.number };
}

function readRow(path: string, { start, boxes, width, line }: Row): Float32Array {
  const bytes = Math.min(boxes, TOP_REGIONS) * width * 4;
  const text = readBytes(path, start, Buffer.alloc(Math.ceil((bytes * 4) / 3))).toString('latin1');
  if (/[^A-Za-z0-9+/]/.test(text)) throw new UserError(`${path} line ${line}: the features column is not base64.`);
  const values = new Float32Array(TOP_REGIONS * width);
  Buffer.from(values.buffer).write(text, 0, bytes, 'base64');
  return values;
}

/** The file holds no confidences, so its first 16 regions are the top ones. A photo with fewer is filled with zeros. */
export async function bottomUpRows(path: string): Promise<FeatureRows> {
  const numbers = new Map<string, number>();
  const rows: Row[] = [];
  const skipped: string[] = [];
  for await (const line of linesOf(path)) {
    const fields = line.text.trimEnd().split('\t');
    const id = Buffer.from(fields[0], 'latin1').toString().trim();
    if (fields.length === 1 ? id === '' : id === COLUMNS[0]) continue;
    const row = numbers.has(id) ? `the id "${id}" is on an earlier line` : parseRow(line, fields, rows[0]?.width);
    if (typeof row === 'string') skipped.push(`${path} line ${line.number}: ${row}.`);
    else numbers.set(id, rows.push(row) - 1);
  }
  if (rows.length === 0) throw new UserError(skipped[0] ?? `${path}: the file holds no features.`);
  return { shape: [TOP_REGIONS, rows[0].width], numbers, skipped, read: (number) => readRow(path, rows[number]) };
}
