/** N-gram counts of a whole corpus in a few typed arrays: no string is joined, and no object is made per sentence. */
import type { Item } from './metric';

export const LONGEST_NGRAM = 4;

/** The n-grams of one order, as a sparse matrix with a row per sentence. Equal n-grams have equal ids, from 0 up. */
export interface NgramCounts {
  /** How many ids there are. */
  size: number;
  /** Sentence `s` has the entries of `ids` and `counts` from `starts[s]` up to `starts[s + 1]`, an id at most once. */
  starts: Int32Array;
  ids: Int32Array;
  counts: Int32Array;
  /** By sentence: its number of n-grams, repeats included. */
  totals: Int32Array;
}

/** All the sentences end to end, each closed by `NONE`: the id of the n-gram that opens at each position. */
interface Text {
  ids: Int32Array;
  size: number;
}

const NONE = -1;

/** The counts of unigrams, bigrams, trigrams and 4-grams. */
export function countNgrams(sentences: readonly (readonly string[])[]): NgramCounts[] {
  const words = numberWords(sentences);
  const texts = [words];
  for (let length = 1; length < LONGEST_NGRAM; length++) texts.push(extend(texts[length - 1], words, length));
  return texts.map((text) => countBySentence(text, words, sentences.length));
}

const counted = new WeakMap<readonly Item[], NgramCounts[]>();

/** The counts of the captions, and after them of the references. BLEU and CIDEr share them. */
export function ngramsOf(items: readonly Item[]): NgramCounts[] {
  if (!counted.has(items)) counted.set(items, countNgrams(sentencesOf(items)));
  return counted.get(items)!;
}

export function sentencesOf(items: readonly Item[]): string[][] {
  return items.map((item) => item.caption).concat(items.flatMap((item) => item.references));
}

/** For lists that were laid end to end: where each starts, and then where the last ends. */
export function startsOf(lists: readonly (readonly unknown[])[], first = 0): number[] {
  let end = first;
  return [first, ...lists.map(({ length }) => (end += length))];
}

function numberWords(sentences: readonly (readonly string[])[]): Text {
  const known = new Map<string, number>();
  const ids: number[] = [];
  const add = (word: string): void => {
    const id = known.get(word);
    if (id !== undefined) ids.push(id);
    // "3 1/2" is one token, joined by a no-break space. pycocoevalcap's BLEU and CIDEr split it; its ROUGE-L does not.
    else if (word.includes('\u00a0')) word.split('\u00a0').forEach(add);
    else ids.push(known.set(word, known.size).size - 1);
  };
  for (const sentence of sentences) {
    sentence.forEach(add);
    ids.push(NONE);
  }
  return { ids: new Int32Array(ids), size: known.size };
}

/** Adds a word to each n-gram of `length` words. Among those that open alike, that word alone tells them apart. */
function extend(openings: Text, words: Text, length: number): Text {
  const { first, next } = occurrencesOf(openings);
  const ids = new Int32Array(words.ids.length).fill(NONE);
  const latestEndingIn = new Int32Array(words.size).fill(NONE);
  let size = 0;
  for (let opening = 0; opening < openings.size; opening++) {
    const firstNewId = size;
    for (let position = first[opening]; position !== NONE; position = next[position]) {
      const word = words.ids[position + length];
      if (word === NONE) continue;
      if (latestEndingIn[word] < firstNewId) latestEndingIn[word] = size++;
      ids[position] = latestEndingIn[word];
    }
  }
  return { ids, size };
}

/** The positions of each id, as linked lists. */
function occurrencesOf({ ids, size }: Text): { first: Int32Array; next: Int32Array } {
  const first = new Int32Array(size).fill(NONE);
  const next = new Int32Array(ids.length);
  for (let position = 0; position < ids.length; position++) {
    if (ids[position] === NONE) continue;
    next[position] = first[ids[position]];
    first[ids[position]] = position;
  }
  return { first, next };
}

function countBySentence(text: Text, words: Text, sentences: number): NgramCounts {
  const [ids, counts] = [new Int32Array(text.ids.length), new Int32Array(text.ids.length)];
  const [starts, totals] = [new Int32Array(sentences + 1), new Int32Array(sentences)];
  const latestEntry = new Int32Array(text.size).fill(NONE);
  for (let position = 0, sentence = 0, entries = 0; position < text.ids.length; position++) {
    const id = text.ids[position];
    if (words.ids[position] === NONE) starts[++sentence] = entries;
    if (id === NONE) continue;
    if (latestEntry[id] < starts[sentence]) ids[(latestEntry[id] = entries++)] = id;
    counts[latestEntry[id]]++;
    totals[sentence]++;
  }
  return { size: text.size, starts, ids, counts, totals };
}
