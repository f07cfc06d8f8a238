/** How a search is steered: its options, and rules that the paper does not have, which force, block repeats or sample. */
import { pick, seeded } from '../io/random';
import { nextState } from '../text/holding';
import type { Tokenizer } from '../text/vocabulary';
import type { Beam, Constraint, Hypothesis, SearchSettings } from './beam-search';
import type { Examples, GuidedExample } from './examples';

export interface Decoding extends Partial<SearchSettings> {
  /** Guarantees the guide in the caption, as whole words. */
  forceGuide?: boolean;
  /** No run of this many subtokens occurs twice, unless a forced guide needs it. */
  noRepeat?: number;
  /** Draws the caption at random, in place of searching for the best. */
  sample?: Sampling;
}

export interface GenerateOptions extends Decoding {
  /** A decoding rule of your own. */
  adjust?: Adjust;
  /** Is shown the beams before each step. */
  onStep?(beams: readonly Beam[]): void;
  /** Called after each batch, with the number of examples that are done. */
  onProgress?(done: number, total: number): void;
  signal?: AbortSignal;
}

export interface Caption {
  text: string;
  /** The log-probability after the length penalty. */
  score: number;
  /** False if the caption was cut off at the longest length allowed. */
  finished: boolean;
}

export type Found = Caption & Hypothesis;

export type Search = (split: Examples, options: GenerateOptions) => Promise<Found[][]>;

/** A decoding rule. It changes the log-probabilities of a caption's next subtoken in place; −∞ rules one out. */
export type Adjust = (
  logProbabilities: Float32Array,
  context: { example: GuidedExample; subtokens: readonly number[] },
) => void;

/** The caption must hold `guide`, followed by a space, a comma or the end. */
export function forcing({ pieces }: Pick<Tokenizer, 'pieces'>, guide: readonly number[]): Constraint {
  // A character that takes several subtokens is left to the guide, which says it whole.
  const isPart = (id: number): boolean => pieces[id].includes('\uFFFD');
  const isInCharacter = (state: number): boolean =>
    state > 0 && state < guide.length && isPart(guide[state - 1]) && isPart(guide[state]);
  return {
    after: (state, subtoken) => nextState(guide, state, subtoken, pieces[subtoken]),
    isMet: (state) => state >= guide.length,
    wanted: (state) => guide[state],
    bars: (state, id) => isPart(id) || isInCharacter(state) || (state === guide.length && !/^[ ,]/.test(pieces[id])),
  };
}

/** No run of `size` subtokens occurs twice in a caption. */
export function withoutRepeats(size: number): Adjust {
  return (next, { subtokens }) => {
    const last = subtokens.slice(Math.max(0, subtokens.length - size + 1));
    for (let start = 0; start + size <= subtokens.length; start++)
      if (last.every((id, index) => subtokens[start + index] === id)) next[subtokens[start + size - 1]] = -Infinity;
  };
}

export interface Sampling {
  seed: number;
  temperature?: number;
  /** Draws only among the k likeliest subtokens (Fan et al. 2018). */
  topK?: number;
  /** Draws only among the fewest likeliest subtokens that together have this probability (Holtzman et al. 2020). */
  topP?: number;
}

/**
 * Leaves a caption one next subtoken, drawn from softmax(log p / temperature). A draw depends on the seed, the photo,
 * the guide and the words so far, and on how many examples with that photo and guide came before; not on the batch.
 */
export function sampling({ seed, temperature = 1, topK = Infinity, topP = 1 }: Sampling): Adjust {
  const [names, counts] = [new WeakMap<object, string>(), new Map<string, number>()];
  return (next, { example, subtokens }) => {
    if (!names.has(example)) {
      const input = JSON.stringify([example.image, example.guide]);
      counts.set(input, (counts.get(input) ?? 0) + 1);
      names.set(example, `${input} ${counts.get(input)}`);
    }
    const highest = next.reduce((a, b) => Math.max(a, b));
    const weightOf = (id: number): number => Math.exp((next[id] - highest) / temperature);
    let ids = [...next.keys()];
    if (topK < ids.length || topP < 1) {
      ids = ids.sort((a, b) => next[b] - next[a] || 0).slice(0, topK);
      let wanted = topP * ids.reduce((sum, id) => sum + weightOf(id), 0);
      ids = ids.filter((id, rank) => rank === 0 || (wanted -= weightOf(ids[rank - 1])) > 0);
    }
    const drawn = pick(ids, seeded('sampling', seed, names.get(example) as string, ...subtokens), ids.map(weightOf));
    const kept = next[drawn];
    next.fill(-Infinity)[drawn] = kept;
  };
}
