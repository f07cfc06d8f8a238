/** One of a study's tables: each row trained, tested and scored, and the paired tests between rows. */
import { paperTables } from '../corpus/paper';
import { compareStatistics, type Statistics, summarizeStatistics } from '../metrics/score';
import { tokenize } from '../text/tokenizer';
import { statisticsOf, type TestCaption, testCaptions } from './evaluation';
import { changesOf, type Row, rowsOf, systemName } from './rows';
import { bestVariant, type Run, runOf } from './runs';
import { BEST, OUTPUT_IS_GUIDE, type Study, type TableEntry } from './types';
import type { Workspace } from './workspace';

/** A row of a result table, by column. */
export type Cells = Record<string, string | number | boolean | undefined>;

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
  /** On the row's test, then on the one that the table puts beside it. */
  tests: TestResult[];
}

async function testResult(
  workspace: Workspace,
  row: Row,
  run: Run | undefined,
  test: string,
  table: TableEntry,
): Promise<TestResult> {
  const captions = await testCaptions(workspace, row, run, test);
  const statistics = await statisticsOf(workspace, captions, table);
  const [cells, perExample]: [Cells, TestResult['perExample']] = [{}, {}];
  for (const each of statistics) {
    const summary = await summarizeStatistics(each);
    for (const [name, score] of Object.entries(summary.scores)) {
      const [low, high] = summary.intervals[name] ?? [];
      Object.assign(cells, { [name]: score, [`${name}_low`]: low, [`${name}_high`]: high });
    }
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
    const row = listed.variant === BEST ? { ...listed, variant: await bestVariant(workspace, listed) } : listed;
    const run = row.variant === OUTPUT_IS_GUIDE ? undefined : await runOf(workspace, row);
    const tests = [];
    for (const test of table.beside ? [row.test, table.beside] : [row.test])
      tests.push(await testResult(workspace, row, run, test, table));
    yield { row, system: systemName(row), run, tests };
  }
}

/** The paper's scores for the row of its Table 4 that this one stands for. */
function paperCells(study: Study, row: Row): Cells {
  const inputs = (variant: string): string =>
    String(
      variant
        .split('+')
        .map((input) => input.trim())
        .sort(),
    );
  const isPlain = row.test === 'dev' && Object.keys(changesOf(row)).length === 0;
  const paper = paperTables().table4.find(
    ({ corpus, variant }) => corpus === study.corpora[row.corpus].standsFor && inputs(variant) === inputs(row.variant),
  );
  return isPlain && paper
    ? { paper_CIDEr: paper.CIDEr, paper_SPICE: paper.SPICE, paper_ROUGE_L: paper.ROUGE_L, paper_METEOR: paper.METEOR }
    : {};
}

export function tableCells(study: Study, results: RowResult[]): Cells[] {
  const changed = Object.fromEntries(
    results.flatMap(({ row }) => Object.keys(changesOf(row))).map((key) => [key, undefined]),
  );
  return results.map(({ row, tests: [own, beside] }) => ({
    corpus: row.corpus,
    variant: row.variant,
    ...changed,
    ...changesOf(row),
    test: row.test,
    ...own.cells,
    ...Object.fromEntries(Object.entries(beside?.cells ?? {}).map(([name, cell]) => [`${beside.test}_${name}`, cell])),
    ...paperCells(study, row),
  }));
}

/** The paired tests of each pair of variants that the table names, between rows that differ in nothing else. */
export async function comparisonCells({ compare }: TableEntry, results: RowResult[]): Promise<Cells[]> {
  const others = ({ row }: RowResult): string => JSON.stringify([row.corpus, row.test, changesOf(row)]);
  const cells: Cells[] = [];
  for (const first of results)
    for (const second of results) {
      if (
        others(first) !== others(second) ||
        !compare.some(([a, b]) => a === first.row.variant && b === second.row.variant)
      )
        continue;
      for (const [place, { test, statistics }] of first.tests.entries())
        for (const [metric, own] of statistics.entries()) {
          const { differences, differenceIntervals, pValues } = await compareStatistics(
            own,
            second.tests[place].statistics[metric],
          );
          for (const [score, difference] of Object.entries(differences)) {
            const [low, high] = differenceIntervals[score] ?? [];
            cells.push({
              first: first.system,
              second: second.system,
              test,
              score,
              difference,
              low,
              high,
              p: pValues[score],
            });
          }
        }
    }
  return cells;
}
