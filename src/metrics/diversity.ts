import { groupByImage, type Item, type Metric } from './metric';
import { countNgrams } from './ngrams';

/**
 * Div-1 and Div-2 (the paper's section 5.4): the distinct n-grams in a photo's captions over all their n-grams,
 * averaged over the photos that have any. A row holds the example's share of its photo's value and of its weight.
 */
export function diversity(): Metric {
  return {
    signature: 'diversity:per-photo',
    statistics,
    aggregate: ([unigrams, unigramWeight, bigrams, bigramWeight]) => ({
      Div_1: unigramWeight === 0 ? 0 : unigrams / unigramWeight,
      Div_2: bigramWeight === 0 ? 0 : bigrams / bigramWeight,
    }),
  };
}

function statistics(items: readonly Item[]): number[][] {
  const rows = new Array<number[]>(items.length);
  const [unigrams, bigrams] = countNgrams(items.map(({ caption }) => caption));
  for (const group of groupByImage(items.map(({ image }) => image))) {
    const share = 1 / group.length;
    const row = [unigrams, bigrams].flatMap(({ starts, ids, totals }) => {
      const distinct = new Set(group.flatMap((caption) => [...ids.subarray(starts[caption], starts[caption + 1])]));
      const total = group.reduce((sum, caption) => sum + totals[caption], 0);
      return total === 0 ? [0, 0] : [(share * distinct.size) / total, share];
    });
    for (const position of group) rows[position] = row;
  }
  return rows;
}
