/** Answers that were given elsewhere: the file that an exported form saves, or a table from a crowd platform. */
import { UserError } from '../../src/io/errors';
import { readTable } from '../../src/io/tables';
import { QUESTIONS } from '../../src/metrics/human';
import { addAnswers, type Answer, checkedAnswer, keyOf, readAnswers } from './answers';
import type { Round } from './round';

export interface Merged {
  added: number;
  /** Answers that the round already had. They are not counted again. */
  copies: number;
  /** Each with its place and its reason. */
  refused: string[];
}

const NAMES = QUESTIONS.map(({ name }) => name);
/** As Mechanical Turk names them. */
const ALIASES = {
  item: ['input.item'],
  round: ['input.round'],
  rater: ['workerid', 'worker_id'],
  ...Object.fromEntries(NAMES.map((name) => [name, [`answer.${name}`]])),
};

/** Adds the file's sound answers. One that differs from the same rater's earlier answer is refused, unless `replace`. */
export async function mergeAnswers(
  folder: string,
  round: Round,
  path: string,
  { replace = false, encoding }: { replace?: boolean; encoding?: string } = {},
): Promise<Merged> {
  const known = new Map(readAnswers(folder, round).map((answer) => [keyOf(answer), answer]));
  const [added, refused]: [Answer[], string[]] = [[], []];
  const refuse = (line: number, reason: string): void => void refused.push(`${path} line ${line}: ${reason}`);
  let copies = 0;
  const table = {
    columns: ['item', 'rater', 'present'],
    optional: ['round', ...NAMES.slice(1)],
    aliases: ALIASES,
    encoding,
    onBadRow: refuse,
  };
  for await (const { line, cells } of readTable<string>(path, table)) {
    try {
      const answer = checkedAnswer(round, cells);
      const earlier = known.get(keyOf(answer));
      if (earlier && NAMES.every((name) => earlier[name] === answer[name])) copies++;
      else if (earlier && !replace)
        refuse(
          line,
          `${answer.rater} has already answered ${answer.item} otherwise; --replace takes this answer instead`,
        );
      else {
        known.set(keyOf(answer), answer);
        added.push(answer);
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      refuse(line, error.message);
    }
  }
  addAnswers(folder, added);
  return { added: added.length, copies, refused };
}
