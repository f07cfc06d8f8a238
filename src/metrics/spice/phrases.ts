/** Groups a caption's words into noun phrases. */
import type { Role, Word } from './roles';

export interface NounPhrase {
  role: 'phrase';
  head: string;
  attributes: string[];
  determiner?: Word;
  /** "The dog" of "the dog's bowl". */
  owner?: NounPhrase;
  /** "Couple" of "a couple of dogs". */
  quantity?: string;
}

export type Unit = NounPhrase | Word;

/** "A couple of dogs" are dogs, where "a herd of cows" is a herd. */
const quantities = new Set(['couple', 'bunch', 'pair', 'lot', 'variety', 'number', 'series', 'assortment']);

const modifiers: Role[] = ['adjective', 'number', 'adverb'];

/** Where the noun phrase that opens at `start` ends, or `start` if none opens there. */
function endOfPhrase(words: Word[], start: number): number {
  let index = start;
  while (words[index]?.role === 'determiner' || words[index]?.role === 'possessive') index++;
  if (index === start && words[index]?.role === 'adverb') return start;
  let end = start;
  for (; index < words.length; index++) {
    const [before, { role }, after] = [words[index - 1], words[index], words[index + 1]];
    const joinsAdjectives =
      role === 'and' && index > start && before.role === 'adjective' && after?.role !== 'determiner';
    const mayPrecedeHead = end > start ? role === 'adjective' : modifiers.includes(role) || joinsAdjectives;
    if (role === 'noun') end = index + 1;
    else if (!mayPrecedeHead) break;
  }
  return end;
}

function nounPhrase(words: Word[]): NounPhrase {
  const described = words.slice(0, -1).filter(({ role }) => ['noun', 'adjective', 'number'].includes(role));
  return {
    role: 'phrase',
    head: words[words.length - 1].lemma,
    attributes: described.map((word) => word.lemma),
    determiner: words.find(({ role }) => role === 'determiner' || role === 'possessive'),
  };
}

function isQuantity({ head, determiner, attributes }: NounPhrase): boolean {
  return quantities.has(head) && /^an?$/.test(determiner?.text ?? '') && attributes.length === 0;
}

/** Adds a phrase, which absorbs an owner or a quantity that stands before it. */
function append(units: Unit[], phrase: NounPhrase): void {
  const [previous, link] = [units.at(-2), units.at(-1)];
  if (previous?.role === 'phrase' && link?.role === 'genitive') {
    units.splice(-2, 2, { ...phrase, owner: previous });
  } else if (previous?.role === 'phrase' && isQuantity(previous) && textOf(link) === 'of') {
    units.splice(-2, 2, { ...phrase, quantity: previous.head });
  } else units.push(phrase);
}

export function groupPhrases(words: Word[]): Unit[] {
  const units: Unit[] = [];
  for (let start = 0; start < words.length;) {
    const end = endOfPhrase(words, start);
    if (end === start) units.push(words[start]);
    else append(units, nounPhrase(words.slice(start, end)));
    start = Math.max(end, start + 1);
  }
  return units;
}

/** The text of a unit that is a lone word. */
function textOf(unit: Unit | undefined): string {
  return unit && unit.role !== 'phrase' ? unit.text : '';
}
