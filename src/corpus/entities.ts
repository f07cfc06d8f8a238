/** What a caption speaks of. This stands in for the entity analysis of Google's Natural Language API (section 4.1). */
import { isNoun, tag, type TaggedWord, winkTags } from '../text/tags';
import { baseForms } from '../text/wordnet';

/** Before "of", these count or frame the thing that matters: "a group of", "a photo of". */
const FRAMES = new Set(
  `group couple pair bunch crowd lot number set herd flock pack team line row pile stack collection variety assortment
   series trio handful kind type sort piece slice part side front back top middle edge end rest photo photograph picture
   image shot view closeup close-up close portrait illustration drawing video footage snapshot scene`.split(/\s+/),
);

/** After "in", "on" or "at", these say where, not what. */
const PLACES = new Set(['front', 'top', 'background', 'foreground', 'distance', 'midair']);

/** Nouns to the tagger, which in captions mostly describe the next noun. */
const QUALITIES = new Set('tan orange cream silver gold turquoise maroon violet teal medium middle'.split(' '));

/**
 * `tagged` takes the tagger at its word, so that "dog standing" and "little" can be runs of nouns. `mended` finds the
 * things themselves. Those say less of their caption, so scores under the two cannot be compared.
 */
export type Reading = 'tagged' | 'mended';

interface Span {
  text: string;
  /** The index of the word after it. */
  end: number;
}

/** Words that a hyphen joins are one word, and of the class of the last: "t-shirt", "dark-haired". */
function joinHyphens(words: TaggedWord[], text: string): TaggedWord[] {
  if (!text.includes('-')) return words;
  const [joined, lowered]: [TaggedWord[], string] = [[], text.toLowerCase()];
  for (let index = 0; index < words.length; index++) {
    const [before, after] = [joined.at(-1), words.at(index + 1)];
    const word = `${before?.word}-${after?.word}`;
    if (words[index].word === '-' && after && lowered.includes(word)) {
      joined[joined.length - 1] = { word, pos: after.pos, lemma: word };
      index++;
    } else joined.push(words[index]);
  }
  return joined;
}

function isThing(word: TaggedWord | undefined): boolean {
  return isNoun(word) && /\p{L}/u.test(word?.word ?? '');
}

function describes(word: TaggedWord | undefined): boolean {
  return word?.pos === 'ADJ' || QUALITIES.has(word?.word ?? '');
}

/** The tagger takes the first word of "tan and white dog" and "smiling women" for a noun. In "tennis ball" it is one. */
function isModifier([{ word }, next, third]: TaggedWord[]): boolean {
  if (!next) return false;
  if (QUALITIES.has(word)) {
    if (/^(colou?red|aged|sized)$/.test(next.word) || (/^(and|,)$/.test(next.word) && describes(third))) return true;
  } else if (!/(ing|ed)$/.test(word) || baseForms(word, 'verb').every((base) => base === word)) return false;
  if (next.pos === 'ADJ') return isThing(third) || describes(third);
  return isThing(next) && baseForms(`${word} ${next.word}`, 'noun').length === 0;
}

function isFrame(words: TaggedWord[], start: number, end: number): boolean {
  const next = words[end]?.word === 'up' ? end + 1 : end;
  if (FRAMES.has(words[end - 1].lemma) && words[next]?.word === 'of') return true;
  const before = words.slice(Math.max(0, start - 2), start);
  return end === start + 1 && PLACES.has(words[start].word) && before.some(({ pos }) => pos === 'ADP');
}

/** Frames count only in a caption that has no other noun. */
function nounRuns(words: TaggedWord[], reading: Reading): Span[] {
  const [runs, frames]: Span[][] = [[], []];
  for (let start = 0; start < words.length; start++) {
    if (!isThing(words[start]) || (reading === 'mended' && isModifier(words.slice(start, start + 3)))) continue;
    let [end, text] = [start + 1, words[start].word];
    while (isThing(words[end])) text += ` ${words[end++].word}`;
    if (isFrame(words, start, end)) frames.push({ text, end: Infinity });
    else runs.push({ text, end });
    start = end;
  }
  return runs.length > 0 ? runs : frames;
}

function wordsOf(text: string, reading: Reading): TaggedWord[] {
  return joinHyphens(reading === 'mended' ? tag(text) : winkTags(text), text);
}

const OPENING = /^(?:\S+ ){7}/;
/** A tag depends on the words just after it, so the last few tags of an opening cannot be trusted. */
const LOOK_AHEAD = 3;

/** The caption's first run of nouns. Most captions name it at once, and then only their opening is tagged. */
export function firstNounRun(caption: string, reading: Reading): string | undefined {
  const opening = OPENING.exec(caption)?.[0];
  if (opening) {
    const words = wordsOf(opening, reading);
    const [first] = nounRuns(words, reading);
    if (first && first.end + LOOK_AHEAD <= words.length) return first.text;
  }
  return allNounRuns(caption, reading).at(0);
}

export function allNounRuns(caption: string, reading: Reading): string[] {
  return nounRuns(wordsOf(caption, reading), reading).map(({ text }) => text);
}

export function actions(caption: string): string[] {
  const verbs = wordsOf(caption, 'mended').filter(
    ({ pos, lemma }) => pos === 'VERB' && !['be', 'have', 'do'].includes(lemma),
  );
  return verbs.map(({ word }) => word);
}
