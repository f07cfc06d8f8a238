/**
 * The tuned model's beam search. A beam fills with likely openings that put the guide off, and drops the few that say it.
 * The model will not end such a caption, so it runs on. Where that happened, the search is made again with the guide
 * forced, and the captions of both searches compete by the model's own scores.
 */
import type { Search } from '../core';
import { holdsGuide } from '../text/holding';
import type { Tokenizer } from '../text/vocabulary';

/** In subtokens. A longer guide is no phrase of a caption, and forcing takes a step for each of them. */
const LONGEST_GUIDE = 16;
/** The model grows surer of a phrase each time that it repeats it, so after the length penalty a loop can score best. */
const NO_REPEAT = 4;

export function tunedSearch(tokenizer: Tokenizer, usual: Search): Search {
  return async (split, given) => {
    if (given.sample || given.width === 1) return usual(split, given);
    const options = { ...given, noRepeat: given.noRepeat ?? NO_REPEAT };
    const found = await usual(split, options);
    if (options.forceGuide) return found;
    const missed = [...found.keys()].filter((place) => {
      const { guide = '' } = split.at(place);
      const { length } = tokenizer.encode(guide);
      return length > 0 && length <= LONGEST_GUIDE && !holdsGuide(found[place][0].text, guide);
    });
    const again = { ...options, forceGuide: true, onStep: undefined, onProgress: undefined };
    const forced = await usual(split.with(missed.map((place) => split.at(place))), again);
    for (const [at, place] of missed.entries()) {
      const { length } = found[place];
      const fresh = forced[at].filter(({ text }) => !found[place].some((other) => other.text === text));
      found[place] = [...found[place], ...fresh]
        .sort((a, b) => Number(b.finished) - Number(a.finished) || b.score - a.score)
        .slice(0, length);
    }
    return found;
  };
}
