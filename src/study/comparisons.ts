/** Paired tests between a table's rows, and what they allow one to say. */
import { compareSeeds, holm } from '../metrics/seeds';
import type { Cells } from './types';
import { partOf, type RowResult } from './tables';

const LEVEL = 0.05;

/** The noise between runs: the gap from the lowest to the highest of a column, among rows that differ in their seed. */
export function seedNoise(seeds: readonly Cells[], corpus: unknown, column: string): number | undefined {
  const values = seeds.flatMap((row) => (row.corpus === corpus && typeof row[column] === 'number' ? row[column] : []));
  return values.length > 1 ? Math.max(...values) - Math.min(...values) : undefined;
}

/** The `tested` scores of every pair, or all, corrected together. `seeds` is the table that the key `noise` names. */
export async function comparisonCells(pairs: RowResult[][], seeds: Cells[] = [], tested?: string[]): Promise<Cells[]> {
  const scores = pairs.flatMap(([{ tests }]) => tests.flatMap(({ cells }) => Object.keys(cells)));
  // A drawn p is at least 1 / resamples, and must be able to pass the correction.
  const enough = Math.max(1000, (2 / LEVEL) * scores.filter((column) => column.endsWith('_low')).length);
  const found = [];
  for (const [first, second] of pairs)
    for (const [place, { test, statistics, captions }] of first.tests.entries())
      for (const [metric, own] of statistics.entries()) {
        const resamples = first.runs.length + second.runs.length === 0 ? enough : undefined;
        const compared = await compareSeeds(own, second.tests[place].statistics[metric], { resamples });
        for (const [score, difference] of Object.entries(compared.differences)) {
          if (tested && !tested.includes(score)) continue;
          const [[low, high] = [], p] = [compared.differenceIntervals[score], compared.pValues[score]];
          const noise = seedNoise(seeds, first.row.corpus, place === 0 ? score : `${test}_${score}`);
          found.push({
            cells: { first: first.system, second: second.system, test, score, difference, low, high, p, noise },
            partial: partOf(own[0], captions[0].length),
            hasOneSeed: first.runs.length === 1 || second.runs.length === 1,
          });
        }
      }
  const corrected = holm(found.map(({ cells }) => cells.p));
  return found.map(({ cells, partial, hasOneSeed }, at) => {
    const { difference, low = 0, high = 0 } = cells;
    const winner = hasOneSeed
      ? 'cannot be told apart with one seed'
      : `${difference > 0 ? 'first' : 'second'} is higher`;
    const verdict = corrected[at] < LEVEL && low * high > 0 ? winner : 'cannot be told apart';
    return { ...cells, verdict, p_corrected: corrected[at], ...(partial && { partial }) };
  });
}
