import { createHash } from 'node:crypto';

/** A seeded stream of numbers, uniform in [0, 1). */
export type Random = () => number;

/** The stream that `seed` names, as in `seeded(7, 'epoch', 3)`. Different names give independent streams. */
export function seeded(...seed: (string | number)[]): Random {
  // Doty-Humphrey's sfc32, with its 128 bits of state taken from a hash of the name.
  const digest = createHash('sha256').update(JSON.stringify(seed)).digest();
  let [a, b, c, counter] = [0, 4, 8, 12].map((offset) => digest.readInt32LE(offset));
  return () => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  };
}

/** One of the items: each as likely as the others, or as its weight says. */
export function pick<T>(items: ArrayLike<T>, random: Random, weights?: readonly number[]): T {
  if (!weights) return items[Math.floor(random() * items.length)];
  let rest = random() * weights.reduce((sum, weight) => sum + weight, 0);
  return items[
    Math.max(
      0,
      weights.findIndex((weight) => (rest -= weight) < 0),
    )
  ];
}

/** Shuffles in place (Fisher and Yates), and returns its argument. */
export function shuffle<T extends { length: number; [index: number]: unknown }>(items: T, random: Random): T {
  for (let last = items.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    [items[last], items[other]] = [items[other], items[last]];
  }
  return items;
}

/** `count` of the items, or all of them if there are fewer, without replacement. */
export function sample<T>(items: readonly T[], count: number, random: Random): T[] {
  return shuffle([...items], random).slice(0, count);
}
