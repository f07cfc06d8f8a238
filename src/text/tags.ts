/** Parts of speech: wink-nlp's tagger, with its usual slips on captions mended. */
import type { ItsFunction, Model, WinkMethods } from 'wink-nlp';
import { baseForms, timesUsedAs, type WordClass } from './wordnet';

export interface TaggedWord {
  /** In lower case. */
  word: string;
  /** A Universal Dependencies tag: NOUN, PROPN, VERB, AUX, ADJ, ADV, ADP, DET, NUM, PRON, CCONJ, PUNCT and so on. */
  pos: string;
  lemma: string;
}

let loaded: WinkMethods | undefined;

function tagger(): WinkMethods {
  /* eslint-disable @typescript-eslint/no-require-imports -- loading takes a quarter of a second, so it waits for a use */
  const wink = require('wink-nlp') as (model: Model, pipe: string[]) => WinkMethods;
  return wink(require('wink-eng-lite-web-model') as Model, ['pos']);
  /* eslint-enable @typescript-eslint/no-require-imports */
}

export function isNoun(word: TaggedWord | undefined): boolean {
  return word?.pos === 'NOUN' || word?.pos === 'PROPN';
}

/** The words and punctuation of a text, as wink-nlp tags them. Case is ignored, since some corpora have none. */
export function winkTags(text: string): TaggedWord[] {
  const nlp = (loaded ??= tagger());
  const tokens = nlp.readDoc(text.toLowerCase()).tokens();
  const [tags, lemmas] = [nlp.its.pos, nlp.its.lemma].map((its) => tokens.out(its as ItsFunction<string>) as string[]);
  return tokens
    .out()
    .map((word, index) => ({ word, pos: tags[index], lemma: lemmas[index] ?? word }))
    .filter(({ pos }) => pos !== 'SPACE');
}

/** The same, with nouns and verbs that were taken for each other mended. */
export function tag(text: string): TaggedWord[] {
  const words = winkTags(text);
  words.forEach((word, index) => {
    if (isNoun(word) && isMistakenVerb(words, index)) retag(word, 'VERB', 'verb');
    else if (!isNoun(word) && isMistakenNoun(words, index)) retag(word, 'NOUN', 'noun');
  });
  return words;
}

function retag(word: TaggedWord, pos: string, wordClass: WordClass): void {
  word.pos = pos;
  const bases = baseForms(word.word, wordClass).sort((a, b) => timesUsedAs(b, wordClass) - timesUsedAs(a, wordClass));
  word.lemma = bases[0] ?? word.word;
}

/** How often WordNet's tagged texts use the word in that class, plus one; 0 if it cannot be of that class. */
function uses(word: string, wordClass: WordClass): number {
  return Math.max(0, ...baseForms(word, wordClass).map((base) => timesUsedAs(base, wordClass) + 1));
}

function isPlural({ word, lemma }: TaggedWord): boolean {
  return word !== lemma || ['people', 'men', 'women', 'children'].includes(word);
}

const OPENS_OBJECT = /^(a|an|the|his|her|its|their)$/;

/** Whether the noun phrase that reaches `index` opens with "a" or the like, so that it cannot end in a plural. */
function opensAsSingular(words: TaggedWord[], index: number): boolean {
  let start = index - 1;
  while (isNoun(words[start]) || words[start]?.pos === 'ADJ' || words[start]?.word === '-') start--;
  return /^(an?|one|another|this)$/.test(words[start]?.word ?? '');
}

/** "A man standing in", "a girl rides a horse" and "two dogs play" all come back as runs of nouns. */
function isMistakenVerb(words: TaggedWord[], index: number): boolean {
  const [before, { word }, after] = [words[index - 1], words[index], words.at(index + 1)];
  if (word.endsWith('ing') && before?.pos === 'AUX') return uses(word, 'verb') > 0;
  if (!isNoun(before) || uses(word, 'verb') === 0) return false;
  if (after?.pos === 'AUX' || after?.word === 'of') return false;
  if (baseForms(`${before.word} ${word}`, 'noun').length > 0 && !word.endsWith('s')) return false;
  const takesObject = OPENS_OBJECT.test(after?.word ?? '');
  const isInflected = !baseForms(word, 'verb').includes(word);
  if (word.endsWith('ing') && isInflected) {
    return takesObject || DOER.test(before.word) || timesUsedAs(word, 'noun') < MOSTLY_A_NOUN;
  }
  if (word.endsWith('s') && isInflected) {
    if (isPlural(before)) return false;
    return takesObject || opensAsSingular(words, index) || uses(word, 'verb') > 2 * uses(word, 'noun');
  }
  return isPlural(before) && after !== undefined && (takesObject || 2 * uses(word, 'verb') > uses(word, 'noun'));
}

/** "Building" and "reading" have this many uses as nouns; "standing" and "fishing" have fewer. */
const MOSTLY_A_NOUN = 15;
/** "A girl reading" does something, where "a brick building" does not. */
const DOER = /^((wo)?m[ae]n|(boy|girl|kid|guy|person)s?|child(ren)?|people|lady)$/;

/** A noun phrase needs a noun: "a flip" and "a stand in the park" come back without one. "A swimming pool" has two. */
function isMistakenNoun(words: TaggedWord[], index: number): boolean {
  const [{ word, pos }, after] = [words[index], words.at(index + 1)];
  if (pos !== 'ADJ' && pos !== 'VERB') return false;
  if (pos === 'ADJ' && word.endsWith('ing') && isNoun(after)) {
    return baseForms(`${word} ${after?.word}`, 'noun').length > 0;
  }
  if (after && !['ADP', 'AUX'].includes(after.pos) && after.word !== '.') return false;
  let start = index - 1;
  while (words[start]?.pos === 'ADJ') start--;
  return OPENS_OBJECT.test(words[start]?.word ?? '') && uses(word, 'noun') >= Math.max(1, uses(word, 'adjective'));
}
