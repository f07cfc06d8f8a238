/** Subtokens by byte-pair encoding (Sennrich et al. 2016). They start from bytes, so any text round-trips. */

export const [PADDING, START, END] = [0, 1, 2];
const FIRST_BYTE = 3;
const FIRST_MERGE = FIRST_BYTE + 256;
const MAX_REMEMBERED_WORDS = 200_000;

/** Merge number n joins these two subtokens into subtoken FIRST_MERGE + n. */
export type Merge = [number, number];

const pairKey = (left: number, right: number): number => left * 2 ** 20 + right;
const bytesOf = (word: string): number[] => Array.from(Buffer.from(word), (byte) => FIRST_BYTE + byte);

/** Words and single marks, each with the space before it; no subtoken crosses them. */
const wordsOf = (text: string): string[] => (text && ` ${text}`.match(/ ?[\p{L}\p{M}]+| ?\p{N}+| ?./gsu)) || [];

function merged(ids: number[], [left, right]: Merge, id: number): number[] {
  const result: number[] = [];
  for (let index = 0; index < ids.length; index++)
    result.push(ids[index] === left && ids[index + 1] === right ? (index++, id) : ids[index]);
  return result;
}

/** A model's subtokens. */
export interface Tokenizer {
  /** Each subtoken's text, with the space before it. U+FFFD stands for a part of a character. */
  pieces: readonly string[];
  /** The marks that fill a batch's rows, open a caption and end it. */
  padding: number;
  start: number;
  end: number;
  encode(text: string): number[];
  decode(ids: readonly number[]): string;
}

/** The paper's model reads and writes text as `modelText` makes it. */
export function tokenizerOf(vocabulary: Vocabulary): Tokenizer {
  return {
    pieces: vocabulary.pieces.map(String),
    padding: PADDING,
    start: START,
    end: END,
    encode: (text) => vocabulary.encode(modelText(text)),
    decode: (ids) => vocabulary.decode(Array.from(ids)),
  };
}

/** One subtoken for a reader: "##" marks one that goes on with a word. */
export function showSubtoken({ pieces, padding, start, end }: Tokenizer, id: number): string {
  const mark = { [padding]: '(padding)', [start]: '(start)', [end]: '(end)' }[id];
  return mark ?? (pieces[id].startsWith(' ') ? pieces[id].slice(1) || '(space)' : `##${pieces[id]}`);
}

export class Vocabulary {
  readonly pieces: Buffer[];
  private readonly mergedIds = new Map<number, number>();
  private readonly remembered = new Map<string, number[]>();

  constructor(readonly merges: readonly Merge[]) {
    this.pieces = Array.from({ length: FIRST_MERGE }, (_, id) => Buffer.from(id < FIRST_BYTE ? [] : [id - FIRST_BYTE]));
    for (const [left, right] of merges) {
      this.mergedIds.set(pairKey(left, right), this.pieces.length);
      this.pieces.push(Buffer.concat([this.pieces[left], this.pieces[right]]));
    }
  }

  get size(): number {
    return this.pieces.length;
  }

  encode(text: string): number[] {
    return wordsOf(text).flatMap((word) => this.remembered.get(word) ?? this.encodeWord(word));
  }

  decode(ids: readonly number[]): string {
    return Buffer.concat(ids.map((id) => this.pieces[id]))
      .toString()
      .replace(/^ /, '');
  }

  private encodeWord(word: string): number[] {
    let ids = bytesOf(word);
    for (;;) {
      let earliest = Infinity;
      for (let index = 1; index < ids.length; index++)
        earliest = Math.min(earliest, this.mergedIds.get(pairKey(ids[index - 1], ids[index])) ?? Infinity);
      if (earliest === Infinity) break;
      ids = merged(ids, this.merges[earliest - FIRST_MERGE], earliest);
    }
    if (this.remembered.size < MAX_REMEMBERED_WORDS) this.remembered.set(word, ids);
    return ids;
  }
}

/** Merges the most frequent pair until there are `size` subtokens, or no pair occurs twice. */
export function learnVocabulary(texts: Iterable<string>, size: number): Vocabulary {
  const frequencies = new Map<string, number>();
  for (const text of texts) for (const word of wordsOf(text)) frequencies.set(word, (frequencies.get(word) ?? 0) + 1);
  const words = [...frequencies].map(([word, count]) => ({ ids: bytesOf(word), count }));

  const pairs = new Map<number, { merge: Merge; count: number; words: Set<(typeof words)[number]> }>();
  const tally = (word: (typeof words)[number], sign: 1 | -1): void => {
    for (let index = 1; index < word.ids.length; index++) {
      const merge: Merge = [word.ids[index - 1], word.ids[index]];
      const pair = pairs.get(pairKey(...merge)) ?? { merge, count: 0, words: new Set() };
      pair.count += sign * word.count;
      pair.words.add(word);
      if (pair.count > 0) pairs.set(pairKey(...merge), pair);
      else pairs.delete(pairKey(...merge));
    }
  };
  for (const word of words) tally(word, 1);

  const merges: Merge[] = [];
  while (FIRST_MERGE + merges.length < size) {
    let best;
    for (const pair of pairs.values()) if (pair.count > (best?.count ?? 1)) best = pair;
    if (!best) break;
    for (const word of [...best.words]) {
      tally(word, -1);
      word.ids = merged(word.ids, best.merge, FIRST_MERGE + merges.length);
      tally(word, 1);
    }
    merges.push(best.merge);
  }
  return new Vocabulary(merges);
}

/** Text as the model reads and writes it: lower case, single spaces, marks against their word, no final full stop. */
export function modelText(text: string): string {
  return text
    .toLowerCase()
    .normalize('NFC')
    .replace(/\s+/g, ' ')
    .replace(/ (?=[.,;:!?]( |$)|'s\b|n't\b)/g, '')
    .trim()
    .replace(/(?<=[^.]{2})\.$/, '');
}
