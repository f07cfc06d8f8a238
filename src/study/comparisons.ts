/** Paired tests between a table's rows, and what they allow one to say. */
import { compareStatistics } from '../metrics/score';
import { changesOf } from './rows';
import type { Cells } from './table-files';
import type { RowResult } from './tables';
import type { TableEntry } from './types';

/** The noise between runs: the gap from the lowest to the highest of a column, among rows that differ in their seed. */
export function seedNoise(seeds: readonly Cells[], corpus: unknown, column: string): number | undefined {
  const values = seeds.flatMap((row) => (row.corpus === corpus && typeof row[column] === 'number' ? row[column] : []));
  return values.length > 1 ? Math.max(...values) - Math.min(...values) : undefined;
}

function verdictOf(difference: number, [low, high]: readonly number[] = [0, 0], p: number, noise = 0): string {
  if ((low <= 0 && high >= 0) || p >= 0.05 || Math.abs(difference) <= noise) return 'cannot be told apart';
  return difference > 0 ? 'first is higher' : 'second is higher';
}

/** Each pair that the table names, of variants or of corpora, between rows that differ in nothing else. */
export async function comparisonCells(
  { compare }: TableEntry,
  results: RowResult[],
  seeds: Cells[] = [],
): Promise<Cells[]> {
  const isPair = ({ row: a }: RowResult, { row: b }: RowResult): boolean =>
    a.test === b.test &&
    JSON.stringify(changesOf(a)) === JSON.stringify(changesOf(b)) &&
    compare.some(
      ([x, y]) => (a.variant === x && b.variant === y && a.corpus === b.corpus) || (a.corpus === x && b.corpus === y),
    );
  const cells: Cells[] = [];
  for (const first of results)
    for (const second of results.filter((each) => isPair(first, each)))
      for (const [place, { test, statistics }] of first.tests.entries())
        for (const [metric, own] of statistics.entries()) {
          const { differences, differenceIntervals, pValues } = await compareStatistics(
            own,
            second.tests[place].statistics[metric],
          );
          for (const [score, difference] of Object.entries(differences)) {
            const [low, high] = differenceIntervals[score] ?? [];
            const noise = seedNoise(seeds, first.row.corpus, place === 0 ? score : `${test}_${score}`);
            const verdict = verdictOf(difference, differenceIntervals[score], pValues[score], noise);
            cells.push({
              first: first.system,
              second: second.system,
              test,
              score,
              difference,
              low,
              high,
              p: pValues[score],
              noise,
              verdict,
            });
          }
        }
  return cells;
}
