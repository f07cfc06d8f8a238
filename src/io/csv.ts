import { readFileSync } from 'node:fs';
import { type InfoField, parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { writeAtomically } from './atomic';
import { messageOf, UserError } from './errors';
import { withoutGuard } from './records';

/**
 * One line for each object, under a header of their keys. Numbers are bare, and empty if they are not finite.
 * Text that a spreadsheet would run as a formula gets a leading apostrophe, which `readTable` takes off again.
 */
export function toCsv(rows: readonly object[], columns?: string[]): string {
  const names = columns ?? [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const cells = rows.map((row) => names.map((name) => (row as Record<string, unknown>)[name]));
  return stringify([names, ...cells], {
    escape_formulas: true,
    // Where the semicolon or the tab separates cells, bare text after one would open a new cell.
    quoted_match: /[;\t\r]/,
    cast: { boolean: String, number: (value) => (Number.isFinite(value) ? String(value) : '') },
  });
}

/** Writes `toCsv(rows)` atomically, as UTF-8 without a byte order mark, and makes the folder if need be. */
export function writeCsv(path: string, rows: readonly object[], columns?: string[]): Promise<void> {
  return writeAtomically(path, toCsv(rows, columns));
}

/** A table that `writeCsv` wrote, with numbers in all columns but `texts`. `readTable` is for those that people bring. */
export function readCsv(path: string, texts: string[] = []): Record<string, string | number | undefined>[] {
  const cast = (text: string, { column, header }: InfoField): string | number | undefined => {
    const isNumber = !header && !texts.includes(`${column}`) && /^-?\d+(\.\d+)?(e[-+]\d+)?$/.test(text);
    return isNumber ? Number(text) : withoutGuard(text) || undefined;
  };
  try {
    return parse(readFileSync(path), { columns: true, bom: true, skip_empty_lines: true, cast });
  } catch (error) {
    throw new UserError(`${path} is not as the kit wrote it: ${messageOf(error)}`);
  }
}
