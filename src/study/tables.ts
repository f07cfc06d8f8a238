/** One of a study's tables: each row trained, tested and scored. */
import { entropy } from '../corpus/entropy';
import { type Scores, type Statistics, summarizeStatistics } from '../metrics/score';
import { tokenize } from '../text/tokenizer';
import { statisticsOf, type TestCaption, testCaptions } from './evaluation';
import { guideShares } from './guide-shares';
import { captionsName, humanCells } from './human-columns';
import { jobOf } from './jobs';
import { paperCells } from './paper-cells';
import { changesOf, isTrained, ratedTests, type Row, rowsOf, scoredTests, systemName } from './rows';
import { type Run, runOf, withInputs } from './runs';
import type { Cells } from './table-files';
import type { Study, TableEntry } from './types';
import type { Workspace } from './workspace';

export interface TestResult {
  test: string;
  captions: TestCaption[];
  statistics: Statistics[];
  /** Scores, and the ends of their intervals. */
  cells: Cells;
  perExample: Record<string, Record<string, number>>;
}

export interface RowResult {
  row: Row;
  system: string;
  run?: Run;
  /** How often its training drew each guide. */
  guides?: Map<string, number>;
  /** On the row's test, then on the one that the table puts beside it. */
  tests: TestResult[];
  /** Its captions on the tests that people rate. */
  rated: { test: string; captions: TestCaption[] }[];
  /** Its captions for the table's gallery. */
  shown: TestCaption[];
}

export function scoreCells({ scores, intervals }: Scores): Cells {
  return Object.fromEntries(
    Object.entries(scores).flatMap(([name, score]) => [
      [name, score],
      [`${name}_low`, intervals[name]?.[0]],
      [`${name}_high`, intervals[name]?.[1]],
    ]),
  );
}

async function testResult(
  workspace: Workspace,
  test: string,
  captions: TestCaption[],
  table: TableEntry,
): Promise<TestResult> {
  const statistics = await statisticsOf(workspace, captions, table);
  const [cells, perExample]: [Cells, TestResult['perExample']] = [{}, {}];
  for (const each of statistics) {
    const summary = await summarizeStatistics(each);
    Object.assign(cells, scoreCells(summary));
    for (const [id, scores] of Object.entries(summary.perExample)) perExample[id] = { ...perExample[id], ...scores };
  }
  cells.words = captions.reduce((total, { caption }) => total + tokenize(caption).length, 0) / captions.length;
  cells.captions = captions.length;
  cells.with_references = captions.filter(({ references }) => references.length > 0).length;
  return { test, captions, statistics, cells, perExample };
}

export async function* rowResults(workspace: Workspace, name: string): AsyncGenerator<RowResult> {
  const table = workspace.study.tables[name];
  for (const listed of rowsOf(workspace.study, name)) {
    const row = await withInputs(workspace, listed);
    const run = isTrained(row) ? await runOf(workspace, row) : undefined;
    const job = run?.model.guided ? await jobOf(workspace, row) : undefined;
    const result: RowResult = {
      row,
      system: systemName(row),
      run,
      guides: job && guideShares(job.train.parts, job.training.guideSkew),
      tests: [],
      rated: [],
      shown: table.gallery ? await testCaptions(workspace, row, run, table.gallery) : [],
    };
    for (const test of scoredTests(table, row))
      result.tests.push(await testResult(workspace, test, await testCaptions(workspace, row, run, test), table));
    for (const test of ratedTests(table, row))
      result.rated.push({ test, captions: await testCaptions(workspace, row, run, test) });
    yield result;
  }
}

/** `ratings` are the rows of human-ratings.csv. */
export function tableCells(study: Study, name: string, results: RowResult[], ratings: Cells[]): Cells[] {
  const changed = Object.fromEntries(
    results.flatMap(({ row }) => Object.keys(changesOf(row))).map((key) => [key, undefined]),
  );
  return results.map(({ row, system, guides, rated, tests: [own, beside] }) => ({
    corpus: row.corpus,
    variant: row.variant,
    ...changed,
    ...changesOf(row),
    test: row.test,
    ...own.cells,
    ...Object.fromEntries(Object.entries(beside?.cells ?? {}).map(([name, cell]) => [`${beside.test}_${name}`, cell])),
    entropy: guides && entropy(guides.values()),
    ...Object.assign(
      {},
      ...rated.map(({ test, captions }) => {
        const set = captionsName(captions);
        return humanCells(
          row.test,
          test,
          ratings.findLast((rating) => rating.captions === set),
        );
      }),
    ),
    ...paperCells(study, name, row),
    system,
  }));
}
