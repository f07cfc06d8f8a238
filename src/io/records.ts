/** Lines of delimited text into cells, in such a way that a stray quotation mark spoils one line at most. */
import { type CsvError, type Options, parse } from 'csv-parse/sync';
import type { Line } from './lines';

/** A quoted cell that is still open after this many lines is taken for a typing slip. */
const MAX_LINES_IN_RECORD = 50;

const QUOTED = /^"(?! )[^"]*(?:""[^"]*)*"$/;

/** A cell without the apostrophe that kept a spreadsheet from running it as a formula. */
export const withoutGuard = (cell: string): string => cell.replace(/^'(?=[-=+@\t\r＝＋－＠])/, '');

function parseQuoted(text: string, delimiter: string, options: Options): string[] | 'open' | 'invalid' {
  try {
    return parse(text, { delimiter, record_delimiter: '\0', ltrim: true, ...options })[0];
  } catch (error) {
    return (error as CsvError).code === 'CSV_QUOTE_NOT_CLOSED' ? 'open' : 'invalid';
  }
}

/** The cells of one line. Quotation marks that do not enclose a whole cell, as in `a 12" pizza`, are text. */
export function splitLine(text: string, delimiter: string): string[] | undefined {
  if (!text.includes('"')) return text.split(delimiter);
  let cells = parseQuoted(text, delimiter, { relax_quotes: true, rtrim: true });
  // With `rtrim`, the parser allows only spaces after a closing mark, and so refuses `"Stop" says the sign`.
  if (cells === 'invalid') cells = parseQuoted(text, delimiter, { relax_quotes: true });
  return Array.isArray(cells) ? cells : undefined;
}

/**
 * The cells of a line in a format that knows no quoting, but that a spreadsheet or pandas may have saved again.
 * Such text is tokenized, so its own quotation marks have a space after them.
 */
export function tabCells(text: string): string[] {
  return text.split('\t').map((cell) => (QUOTED.test(cell) ? cell.slice(1, -1).replaceAll('""', '"') : cell).trim());
}

/** How many of the lines the first record takes, and its cells; undefined while more lines could still close it. */
function firstRecord(lines: Line[], delimiter: string, atEnd: boolean): [number, string[] | undefined] | undefined {
  const alone = splitLine(lines[0].text, delimiter);
  if (alone) return [1, alone];
  let text = lines[0].text;
  for (let next = 1; next < MAX_LINES_IN_RECORD; next++) {
    if (next === lines.length && !atEnd) return undefined;
    if (next === lines.length) break;
    text += `\n${lines[next].text}`;
    if (!lines[next].text.includes('"')) continue;
    const cells = parseQuoted(text, delimiter, { rtrim: true });
    if (cells === 'open') continue;
    // Nobody types a tab into a cell: these are several rows, and the marks in two of them happen to pair up.
    if (cells === 'invalid' || (delimiter === '\t' && cells.some((cell) => cell.includes('\t')))) break;
    return [next + 1, cells];
  }
  // Most tab-separated files know no quoting, so there the mark is text.
  return [1, delimiter === '\t' ? lines[0].text.split(delimiter) : undefined];
}

/** A record has no `cells` if a quotation mark opens on its line and is never closed. */
export async function* readRecords(
  lines: AsyncIterable<Line>,
  delimiter: string,
  afterLine: number,
): AsyncGenerator<{ line: number; cells?: string[] }> {
  const waiting: Line[] = [];
  const take = (atEnd: boolean): { line: number; cells?: string[] } | undefined => {
    const record = waiting.length > 0 ? firstRecord(waiting, delimiter, atEnd) : undefined;
    return record && { line: waiting.splice(0, record[0])[0].line, cells: record[1] };
  };
  for await (const line of lines) {
    if (line.line > afterLine) waiting.push(line);
    for (let record = take(false); record; record = take(false)) yield record;
  }
  for (let record = take(true); record; record = take(true)) yield record;
}
