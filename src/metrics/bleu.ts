import type { Item, Metric } from './metric';
import { LONGEST_NGRAM, type NgramCounts, ngramsOf, startsOf } from './ngrams';

// pycocoevalcap adds these to every ratio, so a caption with no matching 4-gram scores nearly 0 rather than 0.
const NUMERATOR_FLOOR = 1e-15;
const DENOMINATOR_FLOOR = 1e-9;
const NAMES = ['Bleu_1', 'Bleu_2', 'Bleu_3', 'Bleu_4'];

/** BLEU-1 to BLEU-4 (Papineni et al. 2002). A row: reference length, n-grams by order, matched n-grams by order. */
export function bleu(): Metric {
  return { signature: 'bleu:closest-length', statistics, aggregate };
}

function statistics(items: readonly Item[]): number[][] {
  // Sentence i is example i's caption. The references follow the captions.
  const references = items.map((item) => item.references);
  const firstReference = startsOf(references, items.length);
  const orders = ngramsOf(items);
  const matched = orders.map((ngrams) => countMatches(ngrams, firstReference));
  const lengths = Array.from(orders[0].totals);
  return items.map((_, caption) => [
    closest(lengths.slice(firstReference[caption], firstReference[caption + 1]), lengths[caption]),
    ...orders.map(({ totals }) => totals[caption]),
    ...matched.map((counts) => counts[caption]),
  ]);
}

/** By caption. An n-gram matches at most as often as any one reference has it. */
function countMatches({ size, starts, ids, counts }: NgramCounts, firstReference: number[]): Int32Array {
  const matched = new Int32Array(firstReference.length - 1);
  const most = new Int32Array(size);
  for (let caption = 0; caption < matched.length; caption++) {
    const from = starts[firstReference[caption]];
    const to = starts[firstReference[caption + 1]];
    for (let entry = from; entry < to; entry++) most[ids[entry]] = Math.max(most[ids[entry]], counts[entry]);
    for (let entry = starts[caption]; entry < starts[caption + 1]; entry++) {
      matched[caption] += Math.min(counts[entry], most[ids[entry]]);
    }
    for (let entry = from; entry < to; entry++) most[ids[entry]] = 0;
  }
  return matched;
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
    scores[NAMES[order - 1]] = brevityPenalty * product ** (1 / order);
  }
  return scores;
}

function ratio(numerator: number, denominator: number): number {
  return (numerator + NUMERATOR_FLOOR) / (denominator + DENOMINATOR_FLOOR);
}
