/** A result table on disk: CSV with every column, and Markdown and LaTeX for a reader. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../io/atomic';
import { readCsv, writeCsv } from '../io/csv';
import { readJson } from '../io/json';
import { latex, markdown, stored } from '../metrics/table-text';
import type { Cells, Study } from './types';

export type { Cells };

export const MANIFEST = 'manifest.json';

/** By table, what the folder's manifest says of it. */
export async function readManifest(out: string): Promise<Record<string, { study?: Study }>> {
  const path = join(out, MANIFEST);
  return ((existsSync(path) ? await readJson(path) : {}) as { tables?: Record<string, object> }).tables ?? {};
}

export function writeCells(path: string, rows: readonly Cells[]): Promise<void> {
  const cells = rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, stored(cell)])));
  return writeCsv(path, cells);
}

/** A study's table is laid out and marked as the manifest and the comparisons beside it say. */
export async function writeTable(out: string, name: string, rows: readonly Cells[]): Promise<void> {
  await writeCells(join(out, `${name}.csv`), rows);
  const [{ study } = {}, compared] = [(await readManifest(out))[name], join(out, `${name}-comparisons.csv`)];
  if (!study && !/^table-\d+$/.test(name)) return;
  const context = { comparisons: existsSync(compared) ? readCsv(compared) : [], tests: study?.tests };
  const layout = study?.tables[name].latex ?? {};
  await writeAtomically(join(out, `${name}.md`), markdown(rows, { spread: 'interval', ...layout }, context));
  await writeAtomically(join(out, `${name}.tex`), latex(rows, layout, context));
}
