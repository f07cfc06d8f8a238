import { expect, test } from 'vitest';
import { readEmbeddedLabels, SHIPPED_LABELS } from '../vision/label-list';
import { openGuideCheck, readCalibration, UNLIKELY } from './guide-check';

test('a listed guide is checked however it is typed, and one without a word is not', async () => {
  const embeddingOf = (word) => readEmbeddedLabels(SHIPPED_LABELS).find(({ label }) => label === word).embedding;
  const [dog, cat] = ['dog', 'cat'].map(embeddingOf);
  // The mean photo, moved towards dogs and away from cats.
  const photo = readCalibration().meanPhoto.map((value, at) => value + (dog[at] - cat[at]) / Math.hypot(...dog));
  const [there, shouted, absent, ...none] = await openGuideCheck().present(photo, ['dog', ' DOG ', 'cat', '', '?!']);
  expect([there > 0.9, shouted, absent < UNLIKELY, none]).toEqual([true, there, true, [null, null]]);
});
