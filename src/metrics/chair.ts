import { tokenize } from '../text/tokenizer';
import { baseForms } from '../text/wordnet';
import { ALSO_MODIFIERS, CLASS_WORDS, OTHER_THINGS } from './chair-words';
import { isContentWord } from './content-words';
import type { Item, Metric } from './metric';

/** From a phrase to the class that it names, or to null if it is known to name none. */
type Lexicon = Map<string, string | null>;

const LONGEST_PHRASE = 3;

/**
 * CHAIR (Rohrbach et al. 2018): the share of captions (s), and of objects named (i), that name a class with no box in
 * the photo and no mention in its references. Classes that the guide names count on neither side.
 * A row: whether any object is invented, how many are, how many are named.
 */
export function chair(): Metric {
  return {
    signature: 'chair:our-word-list,guide-excluded',
    statistics(items) {
      const lexicon = lexiconFor(new Set(items.flatMap(({ objects = [] }) => objects)));
      return items.map((item) => countInvented(item, lexicon));
    },
    aggregate: ([captions, invented, named], count) => ({
      CHAIR_s: captions / count,
      CHAIR_i: named === 0 ? 0 : invented / named,
    }),
  };
}

/** A class outside COCO's is known by its own name only. */
function lexiconFor(classes: Set<string>): Lexicon {
  const lexicon: Lexicon = new Map(OTHER_THINGS.map((phrase) => [phrase, null]));
  for (const name of classes) lexicon.set(phraseOf(name), phraseOf(name));
  for (const words of CLASS_WORDS) for (const phrase of words) lexicon.set(phrase, words[0]);
  return lexicon;
}

function phraseOf(name: string): string {
  return tokenize(name).join(' ');
}

function countInvented({ caption, references, guide = [], objects = [] }: Item, lexicon: Lexicon): number[] {
  const asked = classesNamed(guide, lexicon);
  const present = new Set([
    ...objects.map((name) => lexicon.get(phraseOf(name))),
    ...references.flatMap((reference) => classesNamed(reference, lexicon)),
  ]);
  const named = classesNamed(caption, lexicon).filter((name) => !asked.includes(name));
  const invented = named.filter((name) => !present.has(name)).length;
  return [Math.min(invented, 1), invented, named.length];
}

/** The longest phrase wins, so "hot dogs" names no dog. */
function classesNamed(tokens: string[], lexicon: Lexicon): string[] {
  const named: string[] = [];
  for (let start = 0; start < tokens.length; start++) {
    for (let end = Math.min(start + LONGEST_PHRASE, tokens.length); end > start; end--) {
      const phrase = singulars(tokens.slice(start, end)).find((each) => lexicon.has(each));
      if (phrase === undefined) continue;
      const name = lexicon.get(phrase);
      if (name && !(ALSO_MODIFIERS.has(tokens[start]) && modifies(tokens.slice(end)))) named.push(name);
      start = end - 1;
      break;
    }
  }
  return named;
}

function singulars(words: string[]): string[] {
  const last = words[words.length - 1];
  return [last, ...baseForms(last, 'noun')].map((form) => [...words.slice(0, -1), form].join(' '));
}

function modifies([next = '']: string[]): boolean {
  return isContentWord(next) && !next.endsWith('ing') && baseForms(next, 'noun').length > 0;
}
