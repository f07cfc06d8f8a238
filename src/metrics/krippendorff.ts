/** Krippendorff's α (2011): 1 when raters always agree, and 0 when they agree no more than chance would have it. */
import { checkArgument, is } from '../io/arguments';

const LEVELS = ['nominal', 'ordinal', 'interval'] as const;
export type Level = (typeof LEVELS)[number];

/** A unit is the values that its raters gave. α is NaN where no unit has two values, or all values are one. */
export function krippendorffAlpha(units: readonly (readonly number[])[], level: Level = 'interval'): number {
  checkArgument('krippendorffAlpha', 'level', level, is.oneOf(LEVELS));
  checkArgument('krippendorffAlpha', 'units', units, is.listOf(level === 'nominal' ? is.list : is.listOf(is.number)));
  const paired = units.filter(({ length }) => length > 1);
  const counts = new Map<number, number>();
  for (const value of paired.flat()) counts.set(value, (counts.get(value) ?? 0) + 1);
  const tally = [...counts];
  const midRank = (value: number): number =>
    tally.reduce((rank, [other, count]) => rank + (other < value ? count : other === value ? count / 2 : 0), 0);
  const distance = (a: number, b: number): number =>
    level === 'nominal' ? Number(a !== b) : level === 'ordinal' ? (midRank(a) - midRank(b)) ** 2 : (a - b) ** 2;

  let [observed, expected, total] = [0, 0, 0];
  for (const unit of paired) for (const a of unit) for (const b of unit) observed += distance(a, b) / (unit.length - 1);
  for (const [a, ofA] of tally) {
    total += ofA;
    for (const [b, ofB] of tally) expected += ofA * ofB * distance(a, b);
  }
  return 1 - ((total - 1) * observed) / expected;
}
