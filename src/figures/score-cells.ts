/** Scores and paired tests as a table's cells, under the names that a study's tables use. */
import { checkArgument, is, notAmong } from '../io/arguments';
import { UserError } from '../io/errors';
import type { Comparison, Scores } from '../metrics/score';
import type { Cells } from '../study/table-files';

/** Each score, with the ends of its interval as `CIDEr_low` and `CIDEr_high`. */
export function scoreCells(scored: Pick<Scores, 'scores' | 'intervals'>): Cells {
  checkArgument('scoreCells', 'the evaluation', scored, is.objectWith({ scores: is.object, intervals: is.object }));
  const cells = Object.entries(scored.scores).flatMap(([name, score]) => {
    const [low, high] = scored.intervals[name] ?? [];
    return Object.entries({ [name]: score, [`${name}_low`]: low, [`${name}_high`]: high });
  });
  return Object.fromEntries(cells);
}

/** One score of a paired test. Its verdict is on these two trained models: another seed may give another. */
export function differenceCells(comparison: Comparison, score = 'CIDEr'): Cells {
  checkArgument('differenceCells', 'the comparison', comparison, is.objectWith({ differences: is.object }));
  const { differences, differenceIntervals, pValues } = comparison;
  if (!Object.hasOwn(differences, score))
    throw new UserError(`differenceCells: ${notAmong(score, Object.keys(differences), 'score')}`);
  const [difference, [low, high] = [], p] = [differences[score], differenceIntervals[score], pValues[score]];
  const isClear = p < 0.05 && (low ?? 0) * (high ?? 0) > 0;
  const verdict = isClear ? `${difference > 0 ? 'first' : 'second'} is higher` : 'cannot be told apart';
  return { score, difference, low, high, p, verdict };
}
