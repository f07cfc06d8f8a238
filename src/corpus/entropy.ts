/** H(T), the entropy of the guides (section 5.3), and how it depends on the size of the sample. */
import { checkArgument, is, rule } from '../io/arguments';
import { UserError } from '../io/errors';
import { seeded, shuffle } from '../io/random';

/** H = −Σ p log₂ p, in bits, where p is each count's share of their sum. */
export function entropy(counts: Iterable<number>): number {
  let [total, weighted] = [0, 0];
  for (const count of counts) {
    total += count;
    if (count > 0) weighted += count * Math.log2(count);
  }
  return total > 0 ? Math.max(0, Math.log2(total) - weighted / total) : 0;
}

export interface SampleEntropy {
  size: number;
  /** The mean over the draws, in bits. */
  entropy: number;
  /** The standard deviation over the draws. */
  deviation: number;
  uniqueGuides: number;
}

const DRAWS = 20;

/**
 * The entropy of random samples of each size, drawn without replacement from the counted guides.
 * A sample misses rare guides, so its entropy is too low, and corpora compare only at equal size.
 */
export function entropyOfSamples(counts: Iterable<number>, sizes: readonly number[], seed = 0): SampleEntropy[] {
  checkArgument(
    'entropyOfSamples',
    'counts',
    counts,
    rule('a list', (value) => Symbol.iterator in Object(value)),
  );
  const known = [...counts];
  checkArgument('entropyOfSamples', 'counts', known, is.listOf(is.whole));
  checkArgument('entropyOfSamples', 'sizes', sizes, is.list);
  checkArgument('entropyOfSamples', 'seed', seed, is.number);
  const guides = new Int32Array(known.reduce((sum, count) => sum + count, 0));
  known.reduce((start, count, guide) => (guides.fill(guide, start, start + count), start + count), 0);
  const unfit = sizes.find((size) => !Number.isInteger(size) || size < 1 || size > guides.length);
  if (unfit !== undefined) throw new UserError(`A sample of ${unfit} cannot be drawn from ${guides.length} guides.`);
  const draws = Array.from({ length: DRAWS }, (_, draw) => {
    shuffle(guides, seeded(seed, 'entropy', draw));
    return sizes.map((size) => {
      const drawn = new Array<number>(known.length).fill(0);
      for (let index = 0; index < size; index++) drawn[guides[index]]++;
      return { bits: entropy(drawn), unique: drawn.filter(Boolean).length };
    });
  });
  return sizes.map((size, index) => {
    const bits = draws.map((draw) => draw[index].bits);
    const centre = mean(bits);
    const deviation = Math.sqrt((mean(bits.map((each) => (each - centre) ** 2)) * DRAWS) / (DRAWS - 1));
    return { size, entropy: centre, deviation, uniqueGuides: mean(draws.map((draw) => draw[index].unique)) };
  });
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** 10, 20, 50, 100, 200 and so on, and last `total` itself. */
export function sampleSizes(total: number): number[] {
  checkArgument('sampleSizes', 'total', total, is.whole);
  const sizes: number[] = [];
  for (let power = 10; power < total; power *= 10) sizes.push(power, 2 * power, 5 * power);
  return [...sizes.filter((size) => size < total), total];
}
