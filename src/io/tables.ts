/** CSV, TSV and JSON Lines, as people and spreadsheets save them. */
import { withoutGuard } from './csv';
import { messageOf, UserError } from './errors';
import { isObject } from './json';
import { firstLines, type Line, readLines } from './lines';
import { readRecords, splitLine } from './records';

export { toCsv, writeCsv } from './csv';

const DELIMITERS = ['\t', ',', ';', '|'];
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

export interface Row<Column extends string> {
  line: number;
  /** Trimmed; empty where the cell is, or where the table lacks an optional column. */
  cells: Record<Column, string>;
}

interface Header {
  line: number;
  /** Undefined in JSON Lines, where the names are those of the first row. */
  delimiter?: string;
  names: string[];
}

/** "Image ID ", "image-id" and "image_id" are one name. */
function plainName(name: string): string {
  return name
    .replace(/^[\s#'"]+|[\s:'"]+$/g, '')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}

function indexOf<Column extends string>(column: Column, names: string[], options: TableOptions<Column>): number {
  const found = [column, ...(options.aliases?.[column] ?? [])].find((name) => names.includes(name));
  return found === undefined ? -1 : names.indexOf(found);
}

function missingColumns<Column extends string>(names: string[], options: TableOptions<Column>): Column[] {
  return options.columns.filter((column) => indexOf(column, names, options) < 0);
}

/** The line and delimiter that name the most of the wanted columns: the earliest such line, at its widest. */
function likeliestHeader<Column extends string>(lines: Line[], options: TableOptions<Column>): Header | undefined {
  if (/^\s*\{/.test(lines[0]?.text)) return { line: 0, names: [] };
  const headers = lines.flatMap(({ line, text }) =>
    DELIMITERS.map((delimiter) => ({ line, delimiter, names: (splitLine(text, delimiter) ?? []).map(plainName) })),
  );
  const missing = (header: Header): number => missingColumns(header.names, options).length;
  return headers.sort((a, b) => missing(a) - missing(b) || a.line - b.line || b.names.length - a.names.length)[0];
}

/** Whether a file is JSON Lines, or has a header with the wanted columns. */
export async function hasColumns<Column extends string>(path: string, options: TableOptions<Column>): Promise<boolean> {
  const header = likeliestHeader(await firstLines(path, HEADER_LINES, options.encoding), options);
  return header !== undefined && (!header.delimiter || missingColumns(header.names, options).length === 0);
}

function noColumn(column: string, names: string[]): string {
  return `no "${column}" column (found: ${names.filter(Boolean).join(', ').slice(0, 200)})`;
}

/** Streams a table's rows. Rows with nothing in them are not rows. */
export async function* readTable<Column extends string>(
  path: string,
  options: TableOptions<Column>,
): AsyncGenerator<Row<Column>> {
  const header = likeliestHeader(await firstLines(path, HEADER_LINES, options.encoding), options);
  if (!header) throw new UserError(`${path}: the file is empty.`);
  const badRow =
    options.onBadRow ??
    ((line: number, reason: string): never => {
      throw new UserError(`${path} line ${line}: ${reason}.`);
    });
  const wanted = [...options.columns, ...(options.optional ?? [])];
  const lines = readLines(path, options.encoding);
  if (header.delimiter === undefined) {
    for await (const { line, text } of lines) {
      if (text.trim() === '') continue;
      const cells = jsonCells(text, wanted, options);
      if (typeof cells === 'string') badRow(line, cells);
      else yield { line, cells };
    }
    return;
  }

  const indexes = columnIndexes(`${path} line ${header.line}`, header.names, wanted, options);
  const needed = Math.max(...indexes.slice(0, options.columns.length)) + 1;
  for await (const { line, cells } of readRecords(lines, header.delimiter, header.line)) {
    if (!cells) badRow(line, 'a quotation mark is never closed');
    else if (cells.every(isBlank)) continue;
    else if (cells.length < needed) badRow(line, 'fewer cells than the header has');
    else if (!cells.slice(header.names.length).every(isBlank)) {
      badRow(line, `more cells than the header has; put text that holds ${JSON.stringify(header.delimiter)} in quotes`);
    } else if (header.names.every((name, index) => name === plainName(cells[index] ?? ''))) {
      options.onBadRow?.(line, 'the header again');
    } else {
      const row = {} as Record<Column, string>;
      wanted.forEach((column, index) => (row[column] = cellText(cells[indexes[index]] ?? '')));
      yield { line, cells: row };
    }
  }
}

function columnIndexes<Column extends string>(
  place: string,
  names: string[],
  wanted: Column[],
  options: TableOptions<Column>,
): number[] {
  const [missing] = missingColumns(names, options);
  if (missing) {
    const needs = `The table needs a header row that names: ${options.columns.join(', ')}.`;
    throw new UserError(`${place}: ${noColumn(missing, names)}. ${needs}`);
  }
  return wanted.map((column) => {
    const index = indexOf(column, names, options);
    if (index >= 0 && names.lastIndexOf(names[index]) !== index) {
      throw new UserError(`${place}: two columns are called "${names[index]}". Rename one.`);
    }
    return index;
  });
}

function isBlank(cell: string): boolean {
  return cell.trim() === '';
}

/** Without the apostrophe that keeps a spreadsheet from running text as a formula. */
function cellText(cell: string): string {
  return withoutGuard(cell).trim();
}

/** The cells of one line of JSON, or the reason why it has none. A list or an object stays JSON. */
function jsonCells<Column extends string>(
  text: string,
  wanted: Column[],
  options: TableOptions<Column>,
): Record<Column, string> | string {
  try {
    const row: unknown = JSON.parse(text.trim());
    if (!isObject(row)) return 'not a JSON object';
    const [names, values] = [Object.keys(row).map(plainName), Object.values(row)];
    const [missing] = missingColumns(names, options);
    if (missing) return noColumn(missing, names);
    const entries = wanted.map((column) => {
      const value = values[indexOf(column, names, options)] ?? '';
      return [column, typeof value === 'string' ? value.trim() : JSON.stringify(value)];
    });
    return Object.fromEntries(entries) as Record<Column, string>;
  } catch (error) {
    return `not valid JSON (${messageOf(error)})`;
  }
}
