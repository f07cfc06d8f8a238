/** One of a study's tables: each row tested and scored, with each of its seeds. */
import type { CurvePoint } from '../core';
import { entropy } from '../corpus/entropy';
import type { Statistics } from '../metrics/score';
import { mean, summarizeSeeds } from '../metrics/seeds';
import { tokenize } from '../text/tokenizer';
import { type Output, outputOf, type TestCaption } from './captions';
import { statisticsOf } from './evaluation';
import { guideShares } from '../data/guide-shares';
import { captionsName, humanCells } from './human-columns';
import { jobOf } from './jobs';
import { paperCells } from './paper-cells';
import { bySeed, captionedTests, changesOf, ratedTests, type Row, scoredTests, systemName } from './rows';
import { type Run, withInputs } from './runs';
import type { Cells, Study, TableEntry } from './types';
import type { Workspace } from './workspace';

export interface TestResult {
  test: string;
  /** By seed. */
  captions: TestCaption[][];
  /** By metric, then by seed. */
  statistics: Statistics[][];
  cells: Cells;
}

export interface RowResult {
  row: Row;
  system: string;
  /** One for each seed, and none if the row is not trained. */
  runs: Run[];
  /** How often its training drew each guide. */
  guides?: Map<string, number>;
  /** On the row's test, then on the one that the table puts beside it. */
  tests: TestResult[];
  /** The first seed's captions on the tests that people rate, and for the table's gallery. */
  rated: { test: string; captions: TestCaption[] }[];
  shown: TestCaption[];
  /** What may make its scores mislead. */
  warnings: string[];
}

/** Says so if a metric judged only some of the captions. */
export const partOf = ({ ids }: Statistics, captions: number): string | undefined =>
  ids.length < captions ? `${ids.length} of ${captions} captions` : undefined;

/** From statistics by metric, then by seed, on that many captions. */
export async function scoreCells(statistics: Statistics[][], captions: number): Promise<Cells> {
  const cells: Cells = {};
  for (const seeds of statistics)
    for (const { name, score, interval, deviation } of await summarizeSeeds(seeds)) {
      Object.assign(cells, { [name]: score, [`${name}_low`]: interval?.[0], [`${name}_high`]: interval?.[1] });
      if (deviation !== undefined) cells[`${name}_sd`] = deviation;
      if (partOf(seeds[0], captions)) cells[`${name}_partial`] = partOf(seeds[0], captions);
    }
  return cells;
}

/** Two checkpoints of a run that has levelled off differ by about this share of their dev CIDEr. */
const NOISE = 0.02;

/** Whether the last evaluation was the best by more than noise, so that a longer run would likely score higher. */
export function isClimbing(curve: readonly CurvePoint[]): boolean {
  const scores = curve.flatMap(({ devCider }) => devCider ?? []);
  return scores.length > 1 && scores[scores.length - 1] > (1 + NOISE) * Math.max(...scores.slice(0, -1));
}

export async function rowResult(workspace: Workspace, table: TableEntry, listed: Row): Promise<RowResult> {
  const row = await withInputs(workspace, listed);
  const [system, warnings] = [systemName(row), [] as string[]];
  const [outputs, tests]: [Output[], TestResult[]] = [[], []];
  const warnOn = (test: string) => (warning: string) => {
    warnings.push(`${system}, on ${test}: ${warning}`);
    workspace.options.onNote?.(`warning: ${system}, on ${test}: ${warning}`);
  };
  for (const seeded of bySeed(row)) outputs.push(await outputOf(workspace, seeded, captionedTests(table, row), warnOn));
  for (const { run } of outputs)
    if (run && isClimbing(run.curve))
      warnOn('dev')(`CIDEr was still rising at the end of "${run.name}". A longer run may score higher.`);
  for (const test of scoredTests(table, row)) {
    const captions = outputs.map(({ captions }) => captions[test]);
    const { length } = captions[0];
    if (length === 0) continue;
    const statistics = await statisticsOf(workspace, captions, table, warnOn(test));
    const cells = {
      ...(await scoreCells(statistics, length)),
      words: mean(captions.flat().map(({ caption }) => tokenize(caption).length)),
      captions: length,
      with_references: captions[0].filter(({ references }) => references.length > 0).length,
    };
    tests.push({ test, captions, statistics, cells });
  }
  const [{ run, captions }] = outputs;
  const job = run?.model.guided ? await jobOf(workspace, bySeed(row)[0]) : undefined;
  return {
    ...{ row, system, tests, warnings },
    runs: outputs.flatMap(({ run }) => run ?? []),
    guides: job && guideShares(job.train.parts, job.training.guideSkew),
    rated: ratedTests(table, row).map((test) => ({ test, captions: captions[test] })),
    shown: table.gallery ? captions[table.gallery] : [],
  };
}

/** `ratings` are the rows of human-ratings.csv. */
export function tableCells(study: Study, name: string, results: RowResult[], ratings: Cells[]): Cells[] {
  const changed = Object.fromEntries(
    results.flatMap(({ row }) => Object.keys(changesOf(row))).map((key) => [key, undefined]),
  );
  const ratingOf = (captions: TestCaption[]): Cells | undefined => {
    const set = captionsName(captions);
    return ratings.findLast((rating) => rating.captions === set);
  };
  const [isNamed, isSeeded] = [results.some(({ row }) => row.name), results.some(({ row }) => row.seeds)];
  return results.map(({ row, system, runs, guides, rated, tests: [own, beside] }) => ({
    ...(isNamed && { name: system }),
    corpus: row.corpus,
    variant: row.variant,
    ...changed,
    ...changesOf(row),
    test: row.test,
    ...(isSeeded && { seeds: runs.length || undefined }),
    ...(row.seeds && { seed: row.seeds.join(' ') }),
    ...(runs.length > 0 && { steps: runs[0].training.steps, evaluations: runs[0].training.evaluations }),
    ...own.cells,
    ...Object.fromEntries(Object.entries(beside?.cells ?? {}).map(([name, cell]) => [`${beside.test}_${name}`, cell])),
    entropy: guides && entropy(guides.values()),
    ...Object.assign({}, ...rated.map(({ test, captions }) => humanCells(row.test, test, ratingOf(captions)))),
    ...paperCells(study, name, row),
    system,
  }));
}
