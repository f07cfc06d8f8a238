import { expect, it } from 'vitest';
import { type Random, seeded } from '../io/random';
import { meanOf } from './metric';
import { bootstrapIntervals, differenceIntervals, randomizationTest } from './resampling';

const mean = meanOf('score');
const [PHOTOS, TRIALS] = [100, 1000];
const images = Array.from({ length: 3 * PHOTOS }, (_, example) => String(Math.floor(example / 3)));

/** Three examples a photo, which mostly share its score. The true mean is 0.55. */
function draw(random: Random): number[][] {
  return Array.from({ length: PHOTOS }, random).flatMap((photo) => [0, 1, 2].map(() => [photo + random() / 10]));
}

function shareOfTrials(trial: (random: Random, seed: number) => boolean): number {
  const random = seeded('simulation');
  return Array.from({ length: TRIALS }, (_, seed) => trial(random, seed)).filter(Boolean).length / TRIALS;
}

function coverage(photoOf: string[]): number {
  return shareOfTrials((random, seed) => {
    const [low, high] = bootstrapIntervals(draw(random), photoOf, mean, { resamples: 199, seed }).score;
    return low <= 0.55 && 0.55 <= high;
  });
}

it('covers the true value 93 to 97% of the time, which resampling single examples does not', () => {
  expect(Math.abs(coverage(images) - 0.95)).toBeLessThanOrEqual(0.02);
  expect(coverage(images.map((_, example) => String(example)))).toBeLessThan(0.85);
});

it('rejects a true null at about the stated rate', () => {
  const rejected = shareOfTrials(
    (random, seed) =>
      randomizationTest(draw(random), draw(random), images, mean, { resamples: 199, seed }).score <= 0.05,
  );
  expect(Math.abs(rejected - 0.05)).toBeLessThanOrEqual(0.02);
});

it('finds a steady gain that is far smaller than either interval', () => {
  const worse = draw(seeded(1));
  const paired = [worse.map(([score]) => [score + 0.001]), worse, images, mean, { resamples: 999, seed: 0 }] as const;
  expect(randomizationTest(...paired).score).toBe(0.001);
  expect(differenceIntervals(...paired).score).toEqual([expect.closeTo(0.001, 9), expect.closeTo(0.001, 9)]);
});

it('repeats with the seed, and changes with it', () => {
  const [first, again, other] = [1, 1, 2].map((seed) =>
    bootstrapIntervals(draw(seeded(0)), images, mean, { resamples: 50, seed }),
  );
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});
