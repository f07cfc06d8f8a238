import { holdsGuide } from '../text/holding';
import { stem } from '../text/stem';
import { areSynonyms } from '../text/wordnet';
import { isContentWord } from './content-words';
import { type Item, meanOf, type Metric } from './metric';

/**
 * The shares of captions that hold their guide verbatim, that paraphrase it instead (the paper's section 5.5, where
 * it was judged by inspection), and that add no content word to it.
 */
export function guideUse(): Metric {
  return {
    signature: 'guide:automatic,porter2,wordnet-3.0',
    statistics: (items) => items.map(classify),
    aggregate: meanOf('Guide_verbatim', 'Guide_paraphrased', 'Guide_only'),
  };
}

function classify({ caption, guide = [] }: Item): number[] {
  const verbatim = holdsGuide(caption.join(' '), guide.join(' '));
  const guideStems = new Set(guide.map(stem));
  const addsNothing = caption.filter(isContentWord).every((word) => guideStems.has(stem(word)));
  return [verbatim, !verbatim && paraphrases(caption, guide), addsNothing].map(Number);
}

/** One shared term is enough, as in the paper's own examples: "red juniper" to "a huge juniper in a field". */
function paraphrases(caption: string[], guide: string[]): boolean {
  const said = termsOf(caption);
  return termsOf(guide).some((term) => said.some((other) => stem(term) === stem(other) || areSynonyms(term, other)));
}

/** Content words, and adjacent pairs of them, since WordNet also lists compounds such as "cell phone". */
function termsOf(tokens: string[]): string[] {
  return tokens.flatMap((word, position) => {
    if (!isContentWord(word)) return [];
    return isContentWord(tokens[position + 1] ?? '') ? [word, `${word} ${tokens[position + 1]}`] : [word];
  });
}
