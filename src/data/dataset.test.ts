import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { scenes } from '../corpus/scenes';
import { temporaryCache } from '../study/study.fixture';
import { dataset } from './dataset';

beforeEach(() => void temporaryCache());

test('examples in memory keep their guides and splits, and text alone needs no photo', async () => {
  const listed = [
    { image: 'a.jpg', guide: 'dog', caption: 'a dog runs', split: 'train' },
    { image: 'b.jpg', guide: 'ball', caption: 'a red ball', split: 'dev' },
    { image: 'c.jpg', guide: 'cat', caption: 'a cat sleeps', split: 'test' },
  ];
  const data = await dataset(listed, { features: {} });
  for (const { split, ...example } of listed) expect([...data[split]]).toMatchObject([example]);
  expect(data.train.photos.inputs).toEqual([]);
});

test('photos that are named by path get their features, and one that is missing is named', async () => {
  const [folder, corpus, listed, notes] = [temporaryFolder(), scenes('sentences'), [], []];
  for await (const { image, caption } of corpus.examples()) {
    if (listed.some((example) => example.image.includes(image))) continue;
    writeFileSync(join(folder, image.replaceAll('/', '-')), await corpus.photo(image));
    if (listed.push({ image: join(folder, image.replaceAll('/', '-')), caption, split: 'train' }) === 2) break;
  }
  listed.push({ image: join(folder, 'gone.png'), caption: 'a red circle', split: 'train' });
  const { train } = await dataset(listed, { features: { G: 'scenes-global' }, onNote: (note) => notes.push(note) });
  expect([train.length, notes.join()]).toEqual([2, expect.stringContaining('gone.png')]);
  const [{ shape }] = train.photos.inputs;
  const [first, second] = Array.from(train, ({ image }) => {
    const values = new Float32Array(shape[1]);
    return (train.photos.read(image, 'scenes-global', values), values);
  });
  expect(first).not.toEqual(second);
});

test('a sample keeps whole photos apart by split, and labels come with the examples', async () => {
  const [all, some] = [
    await dataset('scenes', { features: {} }),
    await dataset('scenes', { features: {}, sample: 0.05, labels: ['detector'] }),
  ];
  expect(some.train.length / all.train.length).toBeCloseTo(0.05, 1);
  const trained = new Set(Array.from(some.train, ({ image }) => image));
  expect(some.test.length).toBeGreaterThan(0);
  expect([...some.test].some(({ image }) => trained.has(image))).toBe(false);
  expect([...some.train].some(({ labels }) => labels.detector.length > 0)).toBe(true);
});

test('a misspelt option, and a source that is none, are refused', async () => {
  await expect(dataset('scenes', { feature: {} })).rejects.toThrow(/"feature"/);
  await expect(dataset(5)).rejects.toThrow('the path of a corpus');
});
