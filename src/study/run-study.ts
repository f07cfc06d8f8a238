/** A study, from its corpora to its tables: extract, train, caption, score. Whatever is already done is not redone. */
import { notAmong } from '../io/arguments';
import { UserError } from '../io/errors';
import { breakdownCells } from './breakdown';
import { comparisonCells } from './comparisons';
import { missingFiles } from './corpora';
import { galleryCells } from './gallery';
import { readHumanRatings } from './human-columns';
import { needsOf } from './needs';
import type { Reporter } from './reporter';
import { runsOf, writeCaptions, writeCurves, writeManifest } from './results';
import type { Run } from './runs';
import { statisticsTables } from './survey';
import { type Cells, writeTable } from './table-files';
import { type RowResult, rowResults, tableCells } from './tables';
import type { Study } from './types';
import { Workspace } from './workspace';

/** The name that stands for Tables 1 to 3 together. */
const STATISTICS = 'statistics';

export interface StudyOptions extends Reporter {
  /** The tables to make; by default `statistics` and all that are not marked `extra`. */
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

/** The tables that were asked for, each followed by the table of seeds that gives its noise. */
export function chosenTables(
  study: Study,
  { tables: names, onNote }: Pick<StudyOptions, 'tables' | 'onNote'>,
): { tables: string[]; statistics: boolean } {
  const known = [...Object.keys(study.tables), ...(study.statistics ? [STATISTICS] : [])];
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UserError(`In the study "${study.name}" ${notAmong(unknown, known, 'table')}`);
  const isDefault = (name: string): boolean => {
    if (name === STATISTICS) return true;
    const optional = [...needsOf(study, [name], false).keys()].filter((corpus) => study.corpora[corpus].optional);
    const missing = study.tables[name].extra ? [] : missingFiles(study, optional);
    if (missing.length > 0) onNote?.(`The table "${name}" is left out, for want of ${missing.join(' and ')}.`);
    return !study.tables[name].extra && missing.length === 0;
  };
  const asked = names ?? known.filter(isDefault);
  const tables = asked
    .filter((name) => name in study.tables)
    .flatMap((name) => [name, study.tables[name].noise ?? name]);
  return { tables: [...new Set(tables)], statistics: asked.includes(STATISTICS) };
}

export async function runStudy(study: Study, options: StudyOptions = {}): Promise<StudyResult> {
  const { out } = options;
  const chosen = chosenTables(study, options);
  const workspace = new Workspace(study, needsOf(study, chosen.tables, chosen.statistics), options);
  const [tables, results]: [StudyResult['tables'], Record<string, RowResult[]>] = [{}, {}];
  const keep = async (name: string, rows: Cells[]): Promise<void> => {
    if (rows.length > 0) tables[name] = rows;
    if (rows.length > 0 && out) await writeTable(out, name, rows);
  };
  for (const name of chosen.tables) {
    const rows: RowResult[] = (results[name] = []);
    for await (const row of rowResults(workspace, name)) {
      rows.push(row);
      await keep(name, tableCells(study, name, rows, out ? readHumanRatings(out) : []));
      if (!out) continue;
      await writeCaptions(out, name, row);
      await writeCurves(out, name, rows);
      await writeManifest(out, workspace, name, rows);
    }
    await keep(`${name}-gallery`, galleryCells(rows));
    if (study.tables[name].breakdown) await keep(`${name}-breakdown`, await breakdownCells(rows));
    for (const done of Object.keys(results)) {
      const { noise = done } = study.tables[done];
      if (noise in results && [done, noise].includes(name))
        await keep(
          `${done}-comparisons`,
          await comparisonCells(study.tables[done], results[done], study.tables[done].noise ? tables[noise] : []),
        );
    }
  }
  if (chosen.statistics)
    for (const [name, rows] of Object.entries(await statisticsTables(workspace))) await keep(name, rows);
  return { tables, runs: runsOf(Object.values(results).flat()) };
}
