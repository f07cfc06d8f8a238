/** Readers of the values that several commands take. */
import { InvalidArgumentError, Option } from 'commander';
import { COLUMN_ROLES, type Columns } from '../../src/corpus/types';

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function numberIn(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('Give a number.');
  return Number(text);
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function partIn(text: string): [number, number] {
  const [part, parts] = (/^(\d+)\/(\d+)$/.exec(text) ?? []).slice(1).map(Number);
  if (!(part >= 1 && part <= parts)) throw new InvalidArgumentError('Give k/n with k from 1 to n, such as 2/4.');
  return [part, parts];
}

export function columnsIn(text: string, earlier: Columns = {}): Columns {
  const pairs = text.split(',').map((pair) => pair.split(/=(.*)/, 2).map((part) => part.trim()));
  if (pairs.some(([role, name]) => !name || !COLUMN_ROLES.some((known) => known === role))) {
    throw new InvalidArgumentError(`Give role=name, as in caption=refexp. The roles are ${COLUMN_ROLES.join(', ')}.`);
  }
  return { ...earlier, ...Object.fromEntries(pairs) };
}

/** `--columns`, for every command that reads captions. Its value is `CorpusOptions.columns`. */
export function columnsOption(): Option {
  const help = 'the fields to read, where their names are unusual, as in caption=refexp,image=path';
  return new Option('--columns <role=name,…>', help).argParser(columnsIn);
}
