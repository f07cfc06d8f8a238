export const LONGEST_NGRAM = 4;

/** A sentence's n-grams in order, as ids: `[unigrams, bigrams, trigrams, 4-grams]`. */
export type Ngrams = number[][];

/** Gives equal n-grams equal ids, from 0 up, so that counts live in typed arrays and no string is ever joined. */
export class NgramIndex {
  private readonly words = new Map<string, number>();
  /**
   * A hash table with linear probing, since a Map of this size spends its time collecting garbage. A slot is three
   * numbers: the id of an n-gram less its last word, the id of that word, and its own id; or three times -1.
   */
  private slots = new Int32Array(3 * 64).fill(-1);
  size = 0;

  encode(tokens: readonly string[]): Ngrams {
    // "3 1/2" is one token, joined by a no-break space. pycocoevalcap's BLEU and CIDEr split it; its ROUGE-L does not.
    const isJoined = tokens.some((token) => token.includes('\u00a0'));
    const parts = isJoined ? tokens.flatMap((token) => token.split('\u00a0')) : tokens;
    const words = parts.map((word) => this.idOfWord(word));
    const ngrams = [words];
    for (let order = 1; order < LONGEST_NGRAM; order++) {
      const longer = words.slice(order);
      for (let start = 0; start < longer.length; start++) {
        longer[start] = this.idOfNgram(ngrams[order - 1][start], longer[start]);
      }
      ngrams.push(longer);
    }
    return ngrams;
  }

  private idOfWord(word: string): number {
    let id = this.words.get(word);
    if (id === undefined) this.words.set(word, (id = this.size++));
    return id;
  }

  private idOfNgram(opening: number, lastWord: number): number {
    while (6 * this.size > this.slots.length) this.grow(); // at most half full
    const slot = this.slotOf(opening, lastWord);
    if (this.slots[slot] < 0) this.fill(slot, opening, lastWord, this.size++);
    return this.slots[slot + 2];
  }

  /** The slot that holds the n-gram, or else the empty one where it belongs. */
  private slotOf(opening: number, lastWord: number): number {
    const { slots } = this;
    const mask = ((slots.length / 3) | 0) - 1;
    const hash = Math.imul(Math.imul(opening, 0x9e3779b1) ^ lastWord, 0x85ebca6b);
    for (let probe = hash ^ (hash >>> 15); ; probe++) {
      const slot = 3 * (probe & mask);
      if (slots[slot] < 0 || (slots[slot] === opening && slots[slot + 1] === lastWord)) return slot;
    }
  }

  private fill(slot: number, opening: number, lastWord: number, id: number): void {
    this.slots[slot] = opening;
    this.slots[slot + 1] = lastWord;
    this.slots[slot + 2] = id;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(4 * old.length).fill(-1);
    for (let slot = 0; slot < old.length; slot += 3) {
      if (old[slot] >= 0) this.fill(this.slotOf(old[slot], old[slot + 1]), old[slot], old[slot + 1], old[slot + 2]);
    }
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
