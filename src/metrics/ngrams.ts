export const LONGEST_NGRAM = 4;

/** A sentence's n-grams in order, as ids: `[unigrams, bigrams, trigrams, 4-grams]`. */
export type Ngrams = number[][];

/** Gives equal n-grams equal ids, from 0 up, so that counts live in typed arrays and no string is ever joined. */
export class NgramIndex {
  private readonly words = new Map<string, number>();
  /** A trie: for each n-gram, the ids of the n-grams that are one word longer. */
  private readonly extensions: (Map<number, number> | undefined)[] = [];

  get size(): number {
    return this.extensions.length;
  }

  encode(tokens: readonly string[]): Ngrams {
    const words: number[] = [];
    for (const token of tokens) {
      // "3 1/2" is one token, joined by a no-break space. pycocoevalcap's BLEU and CIDEr split it; its ROUGE-L does not.
      if (token.includes('\u00a0')) for (const part of token.split('\u00a0')) words.push(this.idOf(this.words, part));
      else words.push(this.idOf(this.words, token));
    }
    const ngrams = [words];
    for (let order = 1; order < LONGEST_NGRAM; order++) {
      const shorter = ngrams[order - 1];
      const longer: number[] = [];
      for (let start = 0; start + order < words.length; start++) {
        longer.push(this.idOf((this.extensions[shorter[start]] ??= new Map()), words[start + order]));
      }
      ngrams.push(longer);
    }
    return ngrams;
  }

  private idOf<Key>(ids: Map<Key, number>, key: Key): number {
    let id = ids.get(key);
    if (id === undefined) ids.set(key, (id = this.extensions.push(undefined) - 1));
    return id;
  }
}

/** How often `id` occurs. A caption is short, so a scan beats a table of counts. */
export function occurrences(ids: readonly number[], id: number): number {
  let count = 0;
  for (let position = 0; position < ids.length; position++) if (ids[position] === id) count++;
  return count;
}

/** Calls `visit` once for each distinct id, with its count. */
export function eachDistinct(ids: readonly number[], visit: (id: number, count: number) => void): void {
  for (let position = 0; position < ids.length; position++) {
    if (ids.indexOf(ids[position]) === position) visit(ids[position], occurrences(ids, ids[position]));
  }
}
