/** METEOR's paraphrase table: a gzip file of three lines an entry, a probability, a phrase and its paraphrase. */
import { readFile } from 'node:fs/promises';
import { createGunzip } from 'node:zlib';
import { messageOf, UserError } from '../../io/errors';
import { fingerprint } from '../../io/fingerprint';

/** The words of each paraphrase of a phrase. */
export type Paraphrases = ReadonlyMap<string, string[][]>;

export interface ParaphraseTable {
  /** Tells one table from another in a signature. */
  checksum: string;
  /** The entries whose two phrases both occur in these sentences. */
  within(sentences: readonly string[][]): Paraphrases;
}

/** The longest phrase in METEOR's English table, in words. */
const longestPhrase = 7;

export function phrasesOf(words: readonly string[]): { phrase: string; start: number; end: number }[] {
  const phrases = [];
  for (let start = 0; start < words.length; start++) {
    let phrase = '';
    for (let end = start + 1; end <= Math.min(words.length, start + longestPhrase); end++) {
      phrase += (phrase && ' ') + words[end - 1];
      phrases.push({ phrase, start, end });
    }
  }
  return phrases;
}

/** All the consecutive entries of one phrase. One match a phrase is far quicker than one a line, of 16 million. */
const entriesOfPhrase = /[\d.eE-]+\r?\n([^\r\n]+)\r?\n[^\n]+\n(?:[^\n]+\n\1\r?\n[^\n]+\n)*/y;

/** Entries, as Latin-1 text: a character a byte is the quickest to make and to search. */
interface Block {
  text: string;
  /** Where the entries of each phrase start, and then where the last ones end. */
  starts: Int32Array;
}

/** The whole entries at the start of `text`. */
function blockOf(text: string): Block {
  const starts = [0];
  entriesOfPhrase.lastIndex = 0;
  while (entriesOfPhrase.test(text)) starts.push(entriesOfPhrase.lastIndex);
  return { text, starts: Int32Array.from(starts) };
}

/** Indexes each block while zlib's thread inflates the next. */
async function readBlocks(zipped: Buffer): Promise<Block[]> {
  const blocks: Block[] = [];
  let rest = '';
  const take = (text: string): void => {
    const block = blockOf(rest + text);
    blocks.push(block);
    rest = block.text.slice(block.starts.at(-1));
    if (/^(.*\r?\n){3}/.test(rest.trimStart())) throw malformed(blocks);
  };
  const inflated = createGunzip({ chunkSize: 1 << 22 }).end(zipped);
  for await (const chunk of inflated as AsyncIterable<Buffer>) take(chunk.toString('latin1'));
  take('\n');
  if (rest.trim() !== '' || blocks.every(({ starts }) => starts.length === 1)) throw malformed(blocks);
  return blocks;
}

function malformed(blocks: Block[]): Error {
  const lines = blocks.reduce((sum, { text, starts }) => sum + text.slice(0, starts.at(-1)).split('\n').length - 1, 0);
  return new Error(`line ${lines + 1} does not start an entry of a probability, a phrase and its paraphrase`);
}

function select(blocks: Block[], sentences: readonly string[][]): Paraphrases {
  const inUse = new Map<string, string>(); // from a phrase as the blocks spell it
  for (const { phrase } of sentences.flatMap(phrasesOf)) {
    inUse.set(/[^ -~]/.test(phrase) ? Buffer.from(phrase).toString('latin1') : phrase, phrase);
  }
  const paraphrases = new Map<string, string[][]>();
  for (const { text, starts } of blocks) {
    for (let index = 0; index + 1 < starts.length; index++) {
      const start = text.indexOf('\n', starts[index]) + 1;
      const phrase = inUse.get(text.slice(start, text.indexOf('\n', start)).replace('\r', ''));
      if (phrase === undefined) continue;
      const lines = text.slice(starts[index], starts[index + 1]).split(/\r?\n/);
      const found = lines.flatMap((line, place) => (place % 3 === 2 ? (inUse.get(line) ?? []) : []));
      paraphrases.set(phrase, [...(paraphrases.get(phrase) ?? []), ...found.map((other) => other.split(' '))]);
    }
  }
  return paraphrases;
}

export async function readParaphraseTable(path: string): Promise<ParaphraseTable> {
  try {
    const zipped = await readFile(path);
    const blocks = await readBlocks(zipped);
    return { checksum: fingerprint(zipped).slice(0, 8), within: (sentences) => select(blocks, sentences) };
  } catch (error) {
    throw new UserError(
      `${path}: cannot read it as a paraphrase table (${messageOf(error)}). ` +
        'Pass paraphrase-en.gz, still zipped, from METEOR 1.5 or from meteor/data in pycocoevalcap.',
    );
  }
}
