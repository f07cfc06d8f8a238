/** Answers that were given elsewhere: the file that an exported form saves, or a table from a crowd platform. */
import { UserError } from '../../src/io/errors';
import { readTable } from '../../src/io/tables';
import { QUESTIONS } from '../../src/metrics/human';
import { addAnswers, type Answer, checkedAnswer, keyOf, readAnswers, type Withdrawal } from './answers';
import type { Round } from './round';
import { choicesIn, isRejected, TURK_ALIASES, TURK_COLUMNS } from './turk';

export interface Merged {
  added: number;
  /** Answers that the round already had. They are not counted again. */
  copies: number;
  /** Work that the requester rejected. It does not count, even if an earlier import added it. */
  rejected: number;
  /** Each with its place and its reason. */
  refused: string[];
}

const NAMES = QUESTIONS.map(({ name }) => name);

/** Adds the file's sound answers. One that differs from the same rater's earlier answer is refused, unless `replace`. */
export async function mergeAnswers(
  folder: string,
  round: Round,
  path: string,
  { replace = false, encoding }: { replace?: boolean; encoding?: string } = {},
): Promise<Merged> {
  const merged: Merged = { added: 0, copies: 0, rejected: 0, refused: [] };
  const refuse = (line: number, reason: string): void => void merged.refused.push(`${path} line ${line}: ${reason}`);
  const rows = [];
  for await (const row of readTable<string>(path, {
    columns: ['item', 'rater', 'present'],
    optional: ['round', ...NAMES.slice(1), ...TURK_COLUMNS],
    aliases: TURK_ALIASES,
    encoding,
    onBadRow: refuse,
  }))
    rows.push({ ...row, rejected: isRejected(row.cells) });

  const known = new Map(readAnswers(folder, round).map((answer) => [keyOf(answer), answer]));
  const changes: (Answer | Withdrawal)[] = [];
  // Rejected work goes first, to make way for the same worker's second try.
  for (const { line, cells, rejected } of rows.sort((a, b) => Number(b.rejected) - Number(a.rejected))) {
    try {
      const answer = checkedAnswer(round, { ...cells, ...choicesIn(cells) });
      const earlier = known.get(keyOf(answer));
      const isCopy = earlier && NAMES.every((name) => earlier[name] === answer[name]);
      if (rejected) {
        if (isCopy && known.delete(keyOf(answer)))
          changes.push({ item: answer.item, rater: answer.rater, withdrawn: true });
      } else if (isCopy) merged.copies++;
      else if (earlier && !replace)
        refuse(
          line,
          `${answer.rater} has already answered ${answer.item} otherwise; --replace takes this answer instead`,
        );
      else {
        known.set(keyOf(answer), answer);
        changes.push(answer);
        merged.added++;
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (!rejected) refuse(line, error.message);
    }
    if (rejected) merged.rejected++;
  }
  addAnswers(folder, changes);
  return merged;
}
