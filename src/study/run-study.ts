/** A study, from its corpora to its tables: extract, train, caption, score. Whatever is already done is not redone. */
import { UserError } from '../io/errors';
import { needsOf } from './needs';
import type { Reporter } from './reporter';
import { writeCaptions, writeCurves, writeManifest, writeTable } from './results';
import type { Run } from './runs';
import { notAmong } from './schema';
import { statisticsTables } from './statistics-tables';
import { type Cells, comparisonCells, type RowResult, rowResults, tableCells } from './tables';
import type { Study } from './types';
import { Workspace } from './workspace';

/** The name that stands for Tables 1 to 3 together. */
const STATISTICS = 'statistics';

export interface StudyOptions extends Reporter {
  /** The tables to make; by default all, and `statistics`. */
  tables?: readonly string[];
  /** The folder that gets the tables, captions, curves and manifest. Without it, nothing is written there. */
  out?: string;
  /** Train again the runs that were made before the model or training code changed. */
  retrain?: boolean;
}

export interface StudyResult {
  tables: Record<string, Cells[]>;
  runs: Run[];
}

export function chosenTables(study: Study, names?: readonly string[]): { tables: string[]; statistics: boolean } {
  const known = [...Object.keys(study.tables), ...(study.statistics ? [STATISTICS] : [])];
  const asked = names ?? known;
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UserError(`In the study "${study.name}" ${notAmong(unknown, known, 'table')}`);
  return { tables: asked.filter((name) => name in study.tables), statistics: asked.includes(STATISTICS) };
}

export async function runStudy(study: Study, options: StudyOptions = {}): Promise<StudyResult> {
  const { out } = options;
  const { tables, statistics } = chosenTables(study, options.tables);
  const workspace = new Workspace(study, needsOf(study, tables, statistics), options);
  const result: StudyResult = { tables: {}, runs: [] };
  const all: RowResult[] = [];
  const keep = async (name: string, rows: Cells[]): Promise<void> => {
    result.tables[name] = rows;
    if (out) await writeTable(out, name, rows);
  };
  try {
    for (const name of tables) {
      const rows: RowResult[] = [];
      for await (const row of rowResults(workspace, name)) {
        rows.push(row);
        all.push(row);
        if (row.run && !result.runs.includes(row.run)) result.runs.push(row.run);
        await keep(name, tableCells(study, rows));
        if (!out) continue;
        await writeCaptions(out, name, row);
        if (row.run) await writeCurves(out, result.runs);
        await writeManifest(out, workspace, result.runs, all);
      }
      const comparisons = await comparisonCells(study.tables[name], rows);
      if (comparisons.length > 0) await keep(`${name}-comparisons`, comparisons);
    }
    if (statistics)
      for (const [name, rows] of Object.entries(await statisticsTables(workspace))) await keep(name, rows);
    return result;
  } finally {
    await workspace.close();
  }
}
