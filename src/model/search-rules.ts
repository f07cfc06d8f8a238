/** Ways to steer beam search that the paper does not have: forcing the guide, blocking repeats, and sampling. */
import { pick, seeded } from '../io/random';
import type { Vocabulary } from '../text/vocabulary';
import type { Beam, Constraint, SearchRules } from './beam-search';

type Filter = NonNullable<SearchRules['filters']>[number];

/**
 * The caption must hold `phrase` as whole words. State k < n: it ends with the phrase's first k subtokens. State n: it
 * ends with all of them, and the word must not go on. State n + 1: the phrase is said.
 */
export function phraseConstraint(phrase: readonly number[], endsWord: (subtoken: number) => boolean): Constraint {
  const whole = phrase.length;
  return {
    stateOf(said) {
      const startsAt = (start: number, count: number): boolean =>
        phrase.slice(0, count).every((id, index) => said[start + index] === id);
      const isSaidAt = (start: number): boolean =>
        start + whole < said.length && startsAt(start, whole) && endsWord(said[start + whole]);
      if (said.some((_, start) => isSaidAt(start))) return whole + 1;
      let count = Math.min(whole, said.length);
      while (!startsAt(said.length - count, count)) count--;
      return count;
    },
    isMet: (state) => state >= whole,
    wanted: (state) => phrase[state],
    bars: (state, subtoken) => state === whole && !endsWord(subtoken),
  };
}

/** Leaves a character's separate bytes to a forced phrase, which says them all. A filter never stops a wanted subtoken. */
export function wholeCharacters(vocabulary: Vocabulary): Filter {
  const parts = Array.from({ length: vocabulary.size }, (_, id) => id).filter((id) => !vocabulary.isWhole([id]));
  return (next, { subtokens }) => {
    if (!vocabulary.isWhole(subtokens)) next.fill(-Infinity);
    for (const id of parts) next[id] = -Infinity;
  };
}

/** No run of `size` subtokens occurs twice in a caption. */
export function withoutRepeats(size: number): Filter {
  return (next, { subtokens }) => {
    const last = subtokens.slice(Math.max(0, subtokens.length - size + 1));
    for (let start = 0; start + size <= subtokens.length; start++)
      if (last.every((id, index) => subtokens[start + index] === id)) next[subtokens[start + size - 1]] = -Infinity;
  };
}

/** Leaves a beam one subtoken, drawn from softmax(log p / temperature). The draw depends on the seed and the beam's text. */
export function sampling(seed: number, temperature: number): Filter {
  return (next, { subtokens }: Beam) => {
    const highest = next.reduce((a, b) => Math.max(a, b));
    const weights = Array.from(next, (value) => Math.exp((value - highest) / temperature));
    const drawn = pick([...weights.keys()], seeded('sampling', seed, ...subtokens), weights);
    const kept = next[drawn];
    next.fill(-Infinity)[drawn] = kept;
  };
}
