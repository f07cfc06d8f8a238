/** CSV, TSV and JSON Lines, as people and spreadsheets save them. */
import { basename } from 'node:path';
import { messageOf, UserError } from './errors';
import { isObject, type JsonObject, parseJson } from './json';
import { firstLines, readLines } from './lines';
import { readRecords, splitLine, withoutGuard } from './records';

export const DELIMITERS = ['\t', ',', ';', '|'];
/** The header is looked for among this many lines, past titles, notes and a `sep=;` line. */
const HEADER_LINES = 30;

export interface TableOptions<Column extends string> {
  /** The columns that the table must have, in lower case. Their case and order in the file do not matter. */
  columns: readonly Column[];
  optional?: readonly Column[];
  /** Other names for a column, in order of preference. */
  aliases?: Partial<Record<Column, readonly string[]>>;
  encoding?: string;
  /** Hears of each row that cannot be read, which is then left out. Without it, such a row is a UserError. */
  onBadRow?: (line: number, reason: string) => void;
}

/** Which of a table's names a reader takes. A required column that the table lacks is undefined. */
type Chooser = (names: string[]) => Record<'required' | 'optional', (string | undefined)[]>;

export interface Header extends ReturnType<Chooser> {
  line: number;
  /** Undefined in JSON Lines, where each row has its own names. */
  delimiter?: string;
  names: string[];
}

export const JSON_LINES: Header = { line: 0, names: [], required: [], optional: [] };

/** "Image ID ", "image-id" and "image_id" are one name. */
export function plainName(name: string): string {
  return name
    .replace(/^[\s#'"]+|[\s:'"]+$/g, '')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}

export function noColumn(column: string, names: string[]): string {
  return `no "${column}" column (found: ${names.filter(Boolean).join(', ').slice(0, 200)})`;
}

/** The line and delimiter that name the most of the required columns: the earliest such line, at its widest. */
export async function findHeader(path: string, encoding: string | undefined, choose: Chooser): Promise<Header> {
  const lines = await firstLines(path, HEADER_LINES, encoding);
  if (lines.length === 0) throw new UserError(`${path}: the file is empty.`);
  if (/^\s*\{/.test(lines[0].text)) return JSON_LINES;
  const headers = lines.flatMap(({ line, text }) =>
    DELIMITERS.map((delimiter) => {
      const names = (splitLine(text, delimiter) ?? []).map(plainName);
      return { line, delimiter, names, ...choose(names) };
    }),
  );
  const missing = ({ required }: Header): number => required.filter((name) => !name).length;
  return headers.sort((a, b) => missing(a) - missing(b) || a.line - b.line || b.names.length - a.names.length)[0];
}

type Fields = { line: number; place: string; fields: JsonObject | string };

/** Streams each row's fields by name, or the reason why it has none. Rows with nothing in them are not rows. */
export async function* readFields(path: string, header: Header, encoding?: string): AsyncGenerator<Fields> {
  const { line: after, delimiter, names, required, optional } = header;
  const [lines, file] = [readLines(path, encoding), basename(path)];
  const row = (line: number, fields: JsonObject | string): Fields => ({ line, place: `${file} line ${line}`, fields });
  if (delimiter === undefined) {
    for await (const { line, text } of lines) if (text.trim() !== '') yield row(line, jsonFields(text));
    return;
  }
  const twice = [...required, ...optional].find((name) => name && names.indexOf(name) !== names.lastIndexOf(name));
  if (twice) throw new UserError(`${path} line ${after}: two columns are called "${twice}". Rename one.`);
  const needed = Math.max(...required.map((name) => (name ? names.indexOf(name) + 1 : 0)));
  const fieldsOf = (cells?: string[]): JsonObject | string => {
    if (!cells) return 'a quotation mark is never closed';
    if (cells.length < needed) return 'fewer cells than the header has';
    if (cells.slice(names.length).some((cell) => cell.trim())) {
      return `more cells than the header has; put text that holds ${JSON.stringify(delimiter)} in quotes`;
    }
    const fields: JsonObject = {};
    names.forEach((name, index) => (fields[name] = withoutGuard(cells[index] ?? '').trim()));
    return fields;
  };
  const isHeader = (cells: string[]): boolean => names.every((name, index) => name === plainName(cells[index] ?? ''));
  for await (const { line, cells } of readRecords(lines, delimiter, after)) {
    if (!cells || (cells.some((cell) => cell.trim()) && !isHeader(cells))) yield row(line, fieldsOf(cells));
  }
}

/** The object in a line of JSON, or the reason why there is none. */
export function jsonFields(text: string): JsonObject | string {
  try {
    const row = parseJson(text.trim());
    return isObject(row) ? row : 'not a JSON object';
  } catch (error) {
    return `not valid JSON (${messageOf(error)})`;
  }
}

function chooser({ columns, optional = [], aliases }: TableOptions<string>): Chooser {
  return (names) => {
    const nameOf = (column: string): string | undefined =>
      [column, ...(aliases?.[column] ?? [])].find((name) => names.includes(name));
    return { required: columns.map(nameOf), optional: optional.map(nameOf) };
  };
}

/** Whether a file is JSON Lines, or has a header with the wanted columns. */
export async function hasColumns(path: string, options: TableOptions<string>): Promise<boolean> {
  return (await findHeader(path, options.encoding, chooser(options))).required.every(Boolean);
}

/** Streams the rows of a table whose columns are known. A cell is trimmed, and empty if its column is absent. */
export async function* readTable<Column extends string>(
  path: string,
  options: TableOptions<Column>,
): AsyncGenerator<{ line: number; cells: Record<Column, string> }> {
  const [{ columns, optional = [], encoding, onBadRow }, choose] = [options, chooser(options)];
  const lacking = (names: string[]): string | undefined =>
    columns.filter((_, at) => !choose(names).required[at]).map((name) => noColumn(name, names))[0];
  const header = await findHeader(path, encoding, choose);
  const needs = `${lacking(header.names)}. The table needs a header row that names: ${columns.join(', ')}`;
  if (!header.required.every(Boolean)) throw new UserError(`${path} line ${header.line}: ${needs}.`);
  for await (const { line, fields } of readFields(path, header, encoding)) {
    const [names, values] = [Object.keys(fields).map(plainName), Object.values(fields)];
    const fault = isObject(fields) ? lacking(names) : fields;
    if (fault && !onBadRow) throw new UserError(`${path} line ${line}: ${fault}.`);
    const { required, optional: others } = choose(names);
    const found = [...required, ...others].map((name) => (name && values[names.indexOf(name)]) ?? '');
    const texts = found.map((value) => (typeof value === 'string' ? value.trim() : JSON.stringify(value)));
    const cells = [...columns, ...optional].map((column, at) => [column, texts[at]]);
    if (fault) onBadRow?.(line, fault);
    else yield { line, cells: Object.fromEntries(cells) as Record<Column, string> };
  }
}
