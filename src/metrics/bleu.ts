import type { Item, Metric } from './metric';
import { eachDistinct, LONGEST_NGRAM, NgramIndex, occurrences } from './ngrams';

// pycocoevalcap adds these to every ratio, so a caption with no matching 4-gram scores nearly 0 rather than 0.
const NUMERATOR_FLOOR = 1e-15;
const DENOMINATOR_FLOOR = 1e-9;

/** BLEU-1 to BLEU-4 (Papineni et al. 2002). A row: reference length, n-grams by order, matched n-grams by order. */
export function bleu(): Metric {
  return { signature: 'bleu:closest-length', statistics, aggregate };
}

function statistics(items: readonly Item[]): number[][] {
  const index = new NgramIndex();
  return items.map((item) => countMatches(item, index));
}

function countMatches(item: Item, index: NgramIndex): number[] {
  const caption = index.encode(item.caption);
  const references = item.references.map((reference) => index.encode(reference));
  const matched = caption.map((ids, order) => {
    let clipped = 0;
    eachDistinct(ids, (id, count) => {
      const most = references.reduce((best, reference) => Math.max(best, occurrences(reference[order], id)), 0);
      clipped += Math.min(count, most);
    });
    return clipped;
  });
  const lengths = references.map(([words]) => words.length);
  return [closest(lengths, caption[0].length), ...caption.map((ids) => ids.length), ...matched];
}

/** A tie goes to the shorter reference. */
function closest(lengths: number[], target: number): number {
  return lengths.sort((a, b) => Math.abs(a - target) - Math.abs(b - target) || a - b)[0];
}

function aggregate(summed: readonly number[]): Record<string, number> {
  const [referenceLength, length] = summed;
  const brevityPenalty = length === 0 ? 0 : Math.min(1, Math.exp(1 - 1 / ratio(length, referenceLength)));
  const scores: Record<string, number> = {};
  let product = 1;
  for (let order = 1; order <= LONGEST_NGRAM; order++) {
    product *= ratio(summed[LONGEST_NGRAM + order], summed[order]);
    scores[`Bleu_${order}`] = brevityPenalty * product ** (1 / order);
  }
  return scores;
}

function ratio(numerator: number, denominator: number): number {
  return (numerator + NUMERATOR_FLOOR) / (denominator + DENOMINATOR_FLOOR);
}
