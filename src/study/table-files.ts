/** A result table on disk: CSV with every column, and for the paper's tables also Markdown and LaTeX. */
import { join } from 'node:path';
import { writeAtomically } from '../io/atomic';
import { writeCsv } from '../io/csv';
import { scoreLabel } from '../metrics/catalog';

/** A row of a result table, by column. */
export type Cells = Record<string, string | number | boolean | undefined>;

/** Far finer than any interval, and coarse enough to read. */
function rounded(cell: Cells[string]): Cells[string] {
  return typeof cell === 'number' ? Number(cell.toFixed(Math.abs(cell) < 0.01 ? 6 : 4)) : cell;
}

/** The header and the rows as text for a reader, without counts. Intervals stand beside their scores, or are left out. */
export function readableTable(rows: readonly Cells[], { intervals = true } = {}): string[][] {
  const names = [...new Set(rows.flatMap(Object.keys))].filter(
    (name) => !/(_low|_high|captions|with_references)$/.test(name) && !(name === 'system' && 'variant' in rows[0]),
  );
  const show = (cell: Cells[string]): string =>
    typeof cell === 'number' && !Number.isInteger(cell)
      ? cell.toFixed(Math.abs(cell) < 0.01 ? 4 : 3)
      : String(cell ?? '');
  const cellOf = (row: Cells, name: string): string =>
    intervals && row[`${name}_low`] !== undefined
      ? `${show(row[name])} [${show(row[`${name}_low`])}, ${show(row[`${name}_high`])}]`
      : show(row[name]);
  return [names.map(scoreLabel), ...rows.map((row) => names.map((name) => cellOf(row, name)))];
}

function markdown([head, ...rows]: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |\n`;
  const escaped = (cells: string[]): string[] =>
    cells.map((cell) => cell.replace(/[\\`*|<>&]|\](?=\()|\b_|_\b/g, '\\$&').replace(/\s+/g, ' '));
  return [escaped(head), head.map(() => '---'), ...rows.map(escaped)].map(line).join('');
}

const LATEX_NAMES: Record<string, string> = {
  '\\': 'backslash',
  '~': 'asciitilde',
  '^': 'asciicircum',
  '<': 'less',
  '>': 'greater',
  '|': 'bar',
};

function latex([head, ...rows]: string[][]): string {
  const escaped = (cell: string): string =>
    cell
      .replace(/[\\~^<>|&%$#_{}]/g, (mark) => (mark in LATEX_NAMES ? `\\text${LATEX_NAMES[mark]}{}` : `\\${mark}`))
      .replace(/\s+/g, ' ');
  // The braces keep a row that starts with "[" from being read as an argument of the line break before it.
  const line = (cells: string[]): string => `{}${cells.map(escaped).join(' & ')} \\\\`;
  return [
    `\\begin{tabular}{${'l'.repeat(head.length)}}`,
    '\\hline',
    line(head),
    '\\hline',
    ...rows.map(line),
    '\\hline',
    '\\end{tabular}',
    '',
  ].join('\n');
}

export async function writeTable(out: string, name: string, rows: readonly Cells[]): Promise<void> {
  const cells = rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([column, cell]) => [column, rounded(cell)])),
  );
  await writeCsv(join(out, `${name}.csv`), cells);
  if (!/^table-\d+$/.test(name)) return;
  await writeAtomically(join(out, `${name}.md`), markdown(readableTable(cells)));
  await writeAtomically(join(out, `${name}.tex`), latex(readableTable(cells, { intervals: false })));
}
