/** A study, from its corpora to its tables: extract, train, caption, score. Whatever is already done is not redone. */
import { checkArgument, checkOptions, is, notAmong } from '../io/arguments';
import { UserError } from '../io/errors';
import { breakdownCells } from './breakdown';
import { comparisonCells } from './comparisons';
import { missingFiles } from './corpora';
import { galleryCells } from './gallery';
import { readHumanRatings } from './human-columns';
import { needsOf } from './needs';
import { pairsOf } from './pairs';
import { Processes } from './processes';

import { runsOf, saveTable } from './results';
import { askedOf, captionedTests, partsOf, rowsOf, runName } from './rows';
import type { Run } from './runs';
import { statisticsTables } from './survey';
import { rowResult, type RowResult, tableCells } from './tables';
import { trainRuns } from './training';
import { type Cells, STUDY, type Study } from './types';
import { REPORTER, type WorkOptions, Workspace } from './workspace';

/** The name that stands for Tables 1 to 3 together. */
const STATISTICS = 'statistics';

export interface StudyOptions extends WorkOptions {
  /** The tables to make; by default `statistics` and all that are not marked `extra`. */
  tables?: readonly string[];
}

export const STUDY_OPTIONS = {
  ...{ ...REPORTER, tables: is.listOf(is.string), out: is.string, reuse: is.listOf(is.string) },
  ...{ retrain: is.boolean, processes: is.count },
};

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
    const optional = [...needsOf(study, askedOf(study, [name])).keys()].filter(
      (corpus) => study.corpora[corpus].optional,
    );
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

/** Before any training: each test has examples. The table can do without the one that it puts beside the others. */
async function checkTests(workspace: Workspace, name: string): Promise<void> {
  const [{ study }, table] = [workspace, workspace.study.tables[name]];
  for (const row of rowsOf(study, name))
    for (const test of captionedTests(table, row))
      for (const [corpus] of partsOf(study, study.tests[test].corpus ?? row.corpus)) {
        const lack = await workspace.lackOfItems(corpus, test);
        if (lack && captionedTests({ ...table, beside: undefined }, row).includes(test)) throw lack;
        if (lack) workspace.options.onNote?.(`${name}: no scores of ${corpus} on "${test}". ${lack.message}`);
      }
}

/** The table and its companions, by name. `seeds` is the table that its key `noise` names. */
async function makeTable(
  workspace: Workspace,
  name: string,
  results: RowResult[],
  seeds: Cells[],
): Promise<StudyResult['tables']> {
  const { study, options } = workspace;
  const { breakdown, tested, latex: { columns = [] } = {} } = study.tables[name];
  const pairs = pairsOf(study, name).map((pair) => pair.map((place) => results[place]));
  const made = {
    [name]: tableCells(study, name, results, options.out ? readHumanRatings(options.out) : []),
    [`${name}-gallery`]: galleryCells(results),
    [`${name}-breakdown`]: breakdown ? await breakdownCells(results) : [],
    [`${name}-comparisons`]: await comparisonCells(pairs, seeds, tested),
  };
  const known = [...new Set(made[name].flatMap(Object.keys))];
  for (const column of [...(Array.isArray(columns) ? columns : Object.keys(columns)), ...(tested ?? [])])
    if (!known.includes(column))
      options.onNote?.(`warning: in the table "${name}" ${notAmong(column, known, 'column')}`);
  await saveTable(workspace, name, made, results);
  return made;
}

export async function runStudy(study: Study, options: StudyOptions = {}): Promise<StudyResult> {
  checkArgument('runStudy', 'the study', study, STUDY);
  checkOptions('runStudy', options, STUDY_OPTIONS);
  const { tables, statistics } = chosenTables(study, options);
  const asked = askedOf(study, tables);
  const workspace = new Workspace(study, needsOf(study, asked, statistics), options);
  const [processes, made, all] = [new Processes(workspace), {} as StudyResult['tables'], [] as RowResult[]];
  const resultsOf = (name: string): Promise<RowResult[]> =>
    workspace.once(['table', name], async () => {
      const [own, results] = [new Set(askedOf(study, [name]).map(({ row }) => runName(row))), [] as RowResult[]];
      await checkTests(workspace, name);
      // A run also captions what later tables ask of it, since they may be made where its model is not.
      await trainRuns(
        workspace,
        asked.filter(({ row }) => own.has(runName(row))),
        processes,
      );
      for (const row of rowsOf(study, name)) results.push(await rowResult(workspace, study.tables[name], row));
      return results;
    });

  for (const name of tables) pairsOf(study, name, workspace.options.onNote);
  try {
    for (const name of tables) {
      const [results, { noise }] = [await resultsOf(name), study.tables[name]];
      const seeds = noise ? tableCells(study, noise, await resultsOf(noise), []) : [];
      Object.assign(made, await makeTable(workspace, name, results, seeds));
      all.push(...results);
    }
  } finally {
    await processes.close();
  }
  for (const [name, rows] of Object.entries(statistics ? await statisticsTables(workspace) : {}))
    await saveTable(workspace, name, { [name]: (made[name] = rows) });
  return { tables: Object.fromEntries(Object.entries(made).filter(([, rows]) => rows.length > 0)), runs: runsOf(all) };
}
