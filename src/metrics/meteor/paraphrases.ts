/** METEOR's paraphrase table: a gzip file of three lines an entry, a probability, a phrase and its paraphrase. */
import { readFile } from 'node:fs/promises';
import { createGunzip } from 'node:zlib';
import { messageOf, UserError } from '../../io/errors';
import { fingerprint } from '../../io/fingerprint';

/** The words of each paraphrase of a phrase. A phrase's openings are listed too, so a search can stop at one that is not. */
export type Paraphrases = ReadonlyMap<string, string[][]>;

export interface ParaphraseTable {
  /** Tells one table from another in a signature. */
  checksum: string;
  /** The entries whose two phrases both occur in these sentences. */
  within(sentences: readonly string[][]): Promise<Paraphrases>;
}

/** The longest phrase in METEOR's English table, in words. */
const longestPhrase = 7;

/** The phrases of these sentences, by their spelling in Latin-1, which is how the table is read. */
function phrasesIn(sentences: readonly string[][]): Set<string> {
  const phrases = new Set<string>();
  for (const words of sentences) {
    const text = Buffer.from(`${words.join(' ')} `).toString('latin1');
    for (let start = 0; start < text.length; start = text.indexOf(' ', start) + 1) {
      let end = text.indexOf(' ', start);
      for (let length = 1; length <= longestPhrase && end >= 0; length++, end = text.indexOf(' ', end + 1)) {
        phrases.add(text.slice(start, end));
      }
    }
  }
  return phrases;
}

const fromLatin1 = (text: string): string => Buffer.from(text, 'latin1').toString();

/** All the consecutive entries of one phrase. One match a phrase is far quicker than one a line, of 16 million. */
const entriesOfPhrase = /[\d.eE-]+\r?\n([^\r\n]+)\r?\n[^\n]+\n(?:[^\n]+\n\1\r?\n[^\n]+\n)*/y;

/** Keeps the entries of the phrases in use from the whole ones at the start of `text`, and says where those end. */
function select(text: string, inUse: Set<string>, paraphrases: Map<string, string[][]>): number {
  let start = (entriesOfPhrase.lastIndex = 0);
  for (let entries; (entries = entriesOfPhrase.exec(text)); start = entriesOfPhrase.lastIndex) {
    if (!inUse.has(entries[1])) continue;
    const phrase = fromLatin1(entries[1]);
    const [lines, found] = [entries[0].split('\n'), paraphrases.get(phrase) ?? []];
    for (let line = 2; line < lines.length; line += 3) {
      const other = lines[line].replace('\r', '');
      if (inUse.has(other)) found.push(fromLatin1(other).split(' '));
    }
    if (found.length === 0) continue;
    paraphrases.set(phrase, found);
    for (const { index } of phrase.matchAll(/ /g)) {
      if (!paraphrases.has(phrase.slice(0, index))) paraphrases.set(phrase.slice(0, index), []);
    }
  }
  return start;
}

/** The table as Latin-1 text, since a character a byte is the quickest to make and to search. */
async function* blocksOf(zipped: Buffer): AsyncGenerator<string> {
  const inflated = createGunzip({ chunkSize: 1 << 22 }).end(zipped);
  for await (const chunk of inflated as AsyncIterable<Buffer>) yield chunk.toString('latin1');
  yield '\n';
}

/** Searches each block while zlib's thread inflates the next, so that the table's 270 MB are never in memory. */
async function search(zipped: Buffer, sentences: readonly string[][]): Promise<Paraphrases> {
  const inUse = phrasesIn(sentences);
  const paraphrases = new Map<string, string[][]>();
  let [rest, read] = ['', 0];
  for await (const block of blocksOf(zipped)) {
    const text = rest + block;
    const end = select(text, inUse, paraphrases);
    [rest, read] = [text.slice(end), read + end];
    if (/^(.*\r?\n){3}/.test(rest.trimStart())) break;
  }
  if (rest.trim() === '' && read > 0) return paraphrases;
  let line = 1;
  for await (const block of blocksOf(zipped)) {
    line += block.slice(0, read).split('\n').length - 1;
    if ((read -= block.length) <= 0) break;
  }
  throw new Error(`line ${line} does not start an entry of a probability, a phrase and its paraphrase`);
}

export async function readParaphraseTable(path: string): Promise<ParaphraseTable> {
  const refuse = (error: unknown): never => {
    throw new UserError(
      `${path}: cannot read it as a paraphrase table (${messageOf(error)}). ` +
        'Pass paraphrase-en.gz, still zipped, from METEOR 1.5 or from meteor/data in pycocoevalcap.',
    );
  };
  const zipped = await readFile(path).catch(refuse);
  return { checksum: fingerprint(zipped).slice(0, 8), within: (sentences) => search(zipped, sentences).catch(refuse) };
}
