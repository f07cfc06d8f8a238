/** Readers of the values that several commands take. */
import { InvalidArgumentError } from 'commander';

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
