/** A round's answers: a line of JSON each, only ever added to. A rater's last line on an item counts. */
import { closeSync, existsSync, fstatSync, fsyncSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../src/io/errors';
import { QUESTIONS, type Question, type Rating } from '../../src/metrics/human';
import type { Round } from './round';

export interface Answer extends Rating {
  item: string;
  rater: string;
}

/** Takes back the rater's earlier answer on the item. */
export interface Withdrawal extends Pick<Answer, 'item' | 'rater'> {
  withdrawn: true;
}

const answersPath = (folder: string): string => join(folder, 'answers.jsonl');
export const raterKey = (rater: string): string => rater.normalize().toLowerCase();
export const keyOf = ({ item, rater }: Answer): string => JSON.stringify([item, raterKey(rater)]);

/** A choice by its label, with spaces, hyphens or underscores, or by its value, with either decimal mark. */
function valueOf(given: unknown, { name, choices }: Question): number {
  const text = String(given ?? '')
    .trim()
    .toLowerCase();
  const choice = choices.find(
    ([label, value]) =>
      text.replace(/[-_]/g, ' ') === label.toLowerCase() || (text !== '' && Number(text.replace(',', '.')) === value),
  );
  if (!choice)
    throw new UserError(
      `${name} is ${text ? `"${String(given)}"` : 'empty'}; its scale is ${choices.map(([, value]) => value).join(', ')}`,
    );
  return choice[1];
}

/** Throws, with the reason, unless `given` is a whole answer to one of the round's items. */
export function checkedAnswer(round: Round, given: Record<string, unknown>): Answer {
  const [item, rater] = [given.item, given.rater].map((value) => String(value ?? '').trim());
  if (given.round && given.round !== round.id)
    throw new UserError(`it is from another round (${String(given.round)}, not ${round.id})`);
  if (!round.items.some(({ id }) => id === item))
    throw new UserError(`"${item}" is no item of this round; it may be from another round`);
  if (!rater) throw new UserError('it names no rater');
  const asked = valueOf(given.present, QUESTIONS[0]) ? QUESTIONS : QUESTIONS.slice(0, 1);
  return {
    item,
    rater,
    ...Object.fromEntries(asked.map((question) => [question.name, valueOf(given[question.name], question)])),
  };
}

/** `onNote` hears of a line that a crash cut short. */
export function readAnswers(folder: string, round: Round, onNote?: (message: string) => void): Answer[] {
  const [path, answers] = [answersPath(folder), new Map<string, Answer>()];
  (existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []).forEach((line, index) => {
    if (!line.trim()) return;
    try {
      const given = JSON.parse(line) as Withdrawal & Record<string, unknown>;
      if (given.withdrawn) return answers.delete(keyOf(given));
      const answer = checkedAnswer(round, given);
      answers.set(keyOf(answer), answer);
    } catch (error) {
      onNote?.(
        `${path} line ${index + 1} is not counted: ${error instanceof UserError ? error.message : 'it is cut short or damaged'}.`,
      );
    }
  });
  return [...answers.values()];
}

/** Returns once the answers are on the disk. */
export function addAnswers(folder: string, answers: readonly (Answer | Withdrawal)[]): void {
  const file = openSync(answersPath(folder), 'a+');
  try {
    const [last, { size }] = [Buffer.from('\n'), fstatSync(file)];
    if (size > 0) readSync(file, last, 0, 1, size - 1);
    writeFileSync(
      file,
      (last.toString() === '\n' ? '' : '\n') + answers.map((answer) => `${JSON.stringify(answer)}\n`).join(''),
    );
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}
