import { expect, test } from 'vitest';
import { humanScores } from './human';
import { krippendorffAlpha } from './krippendorff';

// Four observers and twelve units, from Krippendorff's "Computing Krippendorff's Alpha-Reliability" (2011).
const OBSERVERS = ['123321412...', '1233224125.3', '.3332342251.', '12332441251.'];
const UNITS = [...OBSERVERS[0]].map((_, unit) =>
  OBSERVERS.flatMap((values) => (values[unit] === '.' ? [] : Number(values[unit]))),
);

test.each([
  ['nominal', 0.743],
  ['ordinal', 0.815],
  ['interval', 0.849],
])("%s α equals Krippendorff's worked example", (level, published) => {
  expect(krippendorffAlpha(UNITS, level)).toBeCloseTo(published, 3);
});

test('a caption counts once, by the raters who saw its guide', () => {
  const given = (value) => ({ present: 1, informativeness: value, correctness: 1, fluency: 1 });
  const scores = humanScores([
    { image: 'a', ratings: [given(1), given(1), given(1)] },
    { image: 'b', ratings: [given(0), { present: 0 }, { present: 0 }] },
    { image: 'c', ratings: [{ present: 0 }] },
    { image: 'd', ratings: [] },
  ]);
  expect(scores).toMatchObject({
    rated: 3,
    ratings: 7,
    informativeness: 0.5,
    informativeness_low: 0,
    informativeness_high: 1,
    human: expect.closeTo(5 / 6),
  });
  expect(humanScores([{ image: 'd', ratings: [] }])).toEqual({ rated: 0, ratings: 0 });
});
