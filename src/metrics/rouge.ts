import { type Item, meanOf, type Metric } from './metric';

const BETA = 1.2;

/** ROUGE-L (Lin 2004). As in pycocoevalcap, the best precision and the best recall may come from different references. */
export function rouge(): Metric {
  return {
    signature: `rouge:L,beta=${BETA}`,
    statistics: (items) => items.map((item) => [fMeasure(item)]),
    aggregate: meanOf('ROUGE_L'),
  };
}

function fMeasure({ caption, references }: Item): number {
  let precision = 0;
  let recall = 0;
  for (const reference of references) {
    const common = longestCommonSubsequence(caption, reference);
    if (common === 0) continue;
    precision = Math.max(precision, common / caption.length);
    recall = Math.max(recall, common / reference.length);
  }
  return precision === 0 ? 0 : ((1 + BETA ** 2) * precision * recall) / (recall + BETA ** 2 * precision);
}

function longestCommonSubsequence(first: readonly string[], second: readonly string[]): number {
  const lengths = new Array<number>(second.length + 1).fill(0); // one row of the table, updated in place
  for (const word of first) {
    let diagonal = 0;
    for (let column = 1; column <= second.length; column++) {
      const above = lengths[column];
      lengths[column] = word === second[column - 1] ? diagonal + 1 : Math.max(above, lengths[column - 1]);
      diagonal = above;
    }
  }
  return lengths[second.length];
}
