/** METEOR 1.5 (Denkowski and Lavie 2014), with its English parameters. */
import { checkLengths, type Item, type Metric } from '../metric';
import { align } from './align';
import { functionWords } from './function-words';
import { findMatches, type Span, stages, type Word, wordOf } from './matches';
import { normalize } from './normalize';
import { type Paraphrases, readParaphraseTable } from './paraphrases';

/** The weight of precision against recall. */
const alpha = 0.85;
/** The exponent and the ceiling of the fragmentation penalty. */
const [beta, gamma] = [0.2, 0.6];
/** The weight of content words against function words. */
const delta = 0.75;
const stageWeights = { exact: 1, stem: 0.6, synonym: 0.8, paraphrase: 0.6 };

/**
 * The columns of a row, in the order that the METEOR program prints them. Each but `chunks` is a pair, for the caption
 * and the reference. `stages` opens a pair of content words and a pair of function words for each stage.
 */
const column = { words: 0, functionWords: 2, stages: 4, chunks: 20, matchedWords: 21 };
const columnCount = 23;

function pairStatistics(caption: Word[], reference: Word[], paraphrases: Paraphrases): number[] {
  const row = new Array<number>(columnCount).fill(0);
  const { matches, chunks } = align(findMatches(caption, reference, paraphrases), caption.length, reference.length);
  [caption, reference].forEach((words, side) => {
    const isFunctionWord = words.map((word) => functionWords.has(word.text));
    row[column.words + side] = words.length;
    row[column.functionWords + side] = isFunctionWord.filter(Boolean).length;
    for (const match of matches) {
      const { start, end }: Span = side === 0 ? match.caption : match.reference;
      const first = column.stages + 4 * stages.indexOf(match.stage) + side;
      for (let word = start; word < end; word++) row[first + (isFunctionWord[word] ? 2 : 0)]++;
      row[column.matchedWords + side] += end - start;
    }
  });
  const isAllMatched = [0, 1].every((side) => row[column.matchedWords + side] === row[column.words + side]);
  row[column.chunks] = isAllMatched && chunks === 1 ? 0 : chunks;
  return row;
}

/** The weighted share of matched words: precision on side 0, recall on side 1. */
function matchedShare(row: readonly number[], side: number): number {
  const weigh = (contentCount: number, functionCount: number): number =>
    delta * contentCount + (1 - delta) * functionCount;
  const matched = stages.reduce((sum, stage, index) => {
    const first = column.stages + 4 * index + side;
    return sum + stageWeights[stage] * weigh(row[first], row[first + 2]);
  }, 0);
  const functionCount = row[column.functionWords + side];
  return matched / weigh(row[column.words + side] - functionCount, functionCount);
}

function scoreOf(row: readonly number[]): number {
  const matchedWords = (row[column.matchedWords] + row[column.matchedWords + 1]) / 2;
  if (matchedWords === 0) return 0;
  const [precision, recall] = [matchedShare(row, 0), matchedShare(row, 1)];
  const harmonicMean = (precision * recall) / (alpha * precision + (1 - alpha) * recall);
  return harmonicMean * (1 - gamma * (row[column.chunks] / matchedWords) ** beta);
}

/** For each example, the words of its caption and then those of each reference. */
function sentencesOf(items: readonly Item[]): string[][][] {
  return items.map(({ id, caption, references }) => {
    const sentences = [caption, ...references].map((tokens) => normalize(tokens.join(' ')));
    checkLengths('meteor', id, sentences);
    return sentences;
  });
}

/** An example's row is that of its best reference. */
function rowsOf(examples: string[][][], paraphrases: Paraphrases): number[][] {
  const vocabulary = new Map([...new Set(examples.flat(2))].map((text) => [text, wordOf(text)]));
  return examples.map((sentences) => {
    const [caption, ...references] = sentences.map((words) => words.map((text) => vocabulary.get(text)!));
    const rows = (references.length > 0 ? references : [[]]).map((reference) =>
      pairStatistics(caption, reference, paraphrases),
    );
    return rows.reduce((best, row) => (scoreOf(row) > scoreOf(best) ? row : best));
  });
}

/** `paraphrases` is the path of METEOR's `paraphrase-en.gz`. */
export async function meteor(options: { paraphrases?: string } = {}): Promise<Metric> {
  const table = options.paraphrases === undefined ? undefined : await readParaphraseTable(options.paraphrases);
  return {
    signature: `meteor:1.5,exact+stem+synonym${table ? `+paraphrase(${table.checksum})` : ''}`,
    statistics(items) {
      const examples = sentencesOf(items);
      return table?.within(examples.flat()).then((found) => rowsOf(examples, found)) ?? rowsOf(examples, new Map());
    },
    aggregate: (summed) => ({ METEOR: scoreOf(summed) }),
  };
}
