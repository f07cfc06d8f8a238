import { join } from 'node:path';
import { expect, test } from 'vitest';
import { entropy, entropyOfSamples, sampleSizes } from './entropy';
import { guideSource } from './guides';
import { temporaryFolder } from './miniatures.fixture';
import { openCorpus } from './open';
import { paperTables } from './paper';
import { PhotoSet } from './photo-set';
import { countCorpus, coverage, statisticsOf } from './statistics';

const TABLE = `image,caption,guide,split
a,A dog runs.,Dog,train
a,A dog runs.,dog,train
b,a tennis ball,,train
c,a ball,big red ball,dev
d,very blue,,dev
`;
const corpus = () => openCorpus(join(temporaryFolder({ 'a.csv': TABLE }), 'a.csv'));

test('Tables 1 and 2 and H(T) count every split and every repeated row', async () => {
  const counts = await countCorpus(await corpus());
  expect(counts).toMatchObject({ withOwnGuide: 3, withoutGuide: 1 });
  expect(statisticsOf(counts)).toEqual({
    images: 4,
    examples: 5,
    uniqueGuides: 3,
    uniqueTokens: 9,
    guideEntropy: 1.5,
    guideLengths: [0.5, 0.25, 0.25],
  });
});

test('a named source replaces the own guide', async () => {
  const { guides } = await countCorpus(await corpus(), { source: guideSource('salient'), split: 'dev' });
  expect([...guides]).toEqual([['ball', 1]]);
});

test('Table 3 counts distinct guides and tokens, against training alone', async () => {
  const training = await countCorpus(await corpus(), { split: 'train' });
  expect(coverage(['dog', 'DOG', 'red ball', 'runs', 'ball'], training)).toEqual({
    uniqueGuides: 4,
    guidesSeen: 0.25,
    uniqueTokens: 4,
    tokensSeen: 0.75,
  });
});

test('entropy is in bits', () => {
  expect([[], [7], [3, 0, 3], [1, 1, 1, 1]].map(entropy)).toEqual([0, 0, expect.closeTo(1, 12), 2]);
});

test("a sample's entropy is too low, by Miller's amount, and reaches the whole's", () => {
  const [small, large, whole] = entropyOfSamples(new Array(64).fill(500), [10, 1000, 32_000]);
  expect(small.entropy).toBeLessThanOrEqual(Math.log2(10));
  expect(6 - large.entropy).toBeCloseTo(63 / (2 * 1000 * Math.LN2), 2);
  expect(whole).toEqual({
    size: 32_000,
    entropy: expect.closeTo(6, 9),
    deviation: expect.closeTo(0, 9),
    uniqueGuides: 64,
  });
  expect(() => entropyOfSamples([2], [3])).toThrow(/sample of 3 cannot be drawn from 2/);
  expect(sampleSizes(200)).toEqual([10, 20, 50, 100, 200]);
});

test('photos with ids much alike are told apart', () => {
  const photos = new PhotoSet();
  for (let index = 0; index < 400_000; index++) photos.add(`https://example.org/${index % 200_000}.jpg`);
  expect(photos.size).toBe(200_000);
});

test("the paper's tables are whole: each average is the mean of its three ratings", () => {
  const { table4, table5, table6 } = paperTables();
  expect([table4.length, table5.length, table6.length]).toEqual([14, 6, 6]);
  for (const row of [...table5, ...table6]) {
    expect(Math.abs((row.informativeness + row.correctness + row.fluency) / 3 - row.average)).toBeLessThan(0.01);
  }
});
