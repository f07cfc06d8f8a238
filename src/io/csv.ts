import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { writeAtomically } from './atomic';
import { messageOf, UserError } from './errors';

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

/** A cell without the apostrophe that kept it from being run as a formula. */
export function withoutGuard(cell: string): string {
  return cell.replace(/^'(?=[-=+@\t\r＝＋－＠])/, '');
}

/**
 * A table that `writeCsv` wrote, with numbers as numbers in all columns but `texts`. `readTable` is for the tables that
 * people bring.
 */
export function readCsv(path: string, texts: string[] = []): Record<string, string | number | undefined>[] {
  const valueOf = (name: string, text: string): string | number | undefined =>
    !texts.includes(name) && /^-?\d+(\.\d+)?(e[-+]\d+)?$/.test(text) ? Number(text) : withoutGuard(text) || undefined;
  try {
    const rows = parse(readFileSync(path), { columns: true, bom: true, skip_empty_lines: true }) as Record<
      string,
      string
    >[];
    return rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([name, text]) => [name, valueOf(name, text)])),
    );
  } catch (error) {
    throw new UserError(`${path} is not as the kit wrote it: ${messageOf(error)}`);
  }
}
