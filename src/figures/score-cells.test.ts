import { expect, test } from 'vitest';
import type { Interval } from '../metrics/resampling';
import { differenceCells, scoreCells } from './score-cells';

const comparisonOf = (difference: number, interval: Interval | undefined, p: number) => ({
  differences: { CIDEr: difference },
  differenceIntervals: Object.fromEntries(interval ? [['CIDEr', interval]] : []),
  pValues: { CIDEr: p },
});

test('a score stands beside its interval, if it has one', () => {
  const cells = scoreCells({ scores: { CIDEr: 1, ROUGE_L: 0.5 }, intervals: { CIDEr: [0.75, 1.5] } });
  expect(cells).toEqual({ CIDEr: 1, CIDEr_low: 0.75, CIDEr_high: 1.5, ROUGE_L: 0.5 });
});

test.each<[number, Interval | undefined, number, string]>([
  [1, [0.5, 2], 0.01, 'first is higher'],
  [-1, [-2, -0.5], 0.01, 'second is higher'],
  [1, [-0.5, 2], 0.01, 'cannot be told apart'],
  [1, [0.5, 2], 0.25, 'cannot be told apart'],
  [1, undefined, 0.01, 'cannot be told apart'],
])('a difference of %d in %j at p = %d: %s', (difference, interval, p, verdict) => {
  const [low, high] = interval ?? [];
  const expected = { score: 'CIDEr', difference, low, high, p, verdict };
  expect(differenceCells(comparisonOf(difference, interval, p))).toEqual(expected);
});

test('a score that was not compared is refused', () => {
  expect(() => differenceCells(comparisonOf(1, [0, 2], 1), 'SPICE')).toThrow(/SPICE.*CIDEr/);
});
