import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { pick, seeded } from '../io/random';
import { batches } from './batches';
import { Examples, mix } from './examples';
import { GUIDES, others, toy, toyModel } from './toy.fixture';

const take = (stream, count) => Array.from({ length: count }, () => stream.next().value.examples);

test('map, filter and slice give splits again, on the same photos', () => {
  const split = toy
    .map((example) => ({ ...example, guide: example.guide.toUpperCase() }))
    .filter(({ guide }) => guide !== 'CAT')
    .slice(1);
  expect([split.length, split.at(-1).guide, split.photos]).toEqual([2, 'GRASS', toy.photos]);
  expect(Array.from(split, ({ image }) => image)).toEqual(['2.jpg', '3.jpg']);
  expect(() => split.at(2)).toThrow(/no example 2: the split has 2/);
});

test('training draws among the guides, but only those that a filter passes, and none after a map sets one', () => {
  const varied = new Examples(1, (_, random) => ({
    image: '',
    caption: '',
    guide: random ? pick(GUIDES, random) : 'dog',
  }));
  const drawn = (split, random = seeded('draws')) =>
    [...new Set(Array.from({ length: 50 }, () => split.draw(0, random).guide))].sort();
  expect(drawn(varied)).toEqual(GUIDES.toSorted());
  expect(drawn(varied.filter(({ guide }) => guide.length === 3))).toEqual(['cat', 'dog']);
  expect(drawn(varied.map((example) => ({ ...example, guide: 'dog' })))).toEqual(['dog']);
});

test('each batch of a mix holds the shares, however the lengths of its corpora differ', async () => {
  const [long, short] = [others(400), others(400).map((example) => ({ ...example, caption: 'a' }))];
  const stream = batches(
    await toyModel(),
    mix([
      [long, 3],
      [short, 1],
    ]),
    { batchSize: 8 },
  );
  expect(take(stream, 60).map((batch) => batch.filter(({ caption }) => caption === 'a').length)).toEqual(
    Array(60).fill(2),
  );
});

test('an epoch holds every example once, and a stream can start at any batch', async () => {
  const [model, split] = [await toyModel(), others(24)];
  const all = take(batches(model, split, { batchSize: 4, seed: 3 }), 15);
  expect(new Set(all.slice(0, 6).flatMap((batch) => batch.map(({ image }) => image))).size).toBe(24);
  expect(take(batches(model, split, { batchSize: 4, seed: 3, first: 8 }), 7)).toEqual(all.slice(8));
  expect(take(batches(model, split, { batchSize: 4, seed: 4 }), 15)).not.toEqual(all);
});

test("a batch holds its examples' subtokens, and tf.dispose frees it", async () => {
  const model = await toyModel();
  const before = tf.memory().numTensors;
  const batch = batches(model, toy, { batchSize: 4 }).next().value;
  expect(batch.labels.arraySync().map((ids) => model.tokenizer.decode(ids))).toEqual(
    batch.examples.map(({ caption }) => caption),
  );
  tf.dispose(batch);
  expect(tf.memory().numTensors).toBe(before);
});

test('a list, an empty split, and a split without the features are refused', async () => {
  const model = await toyModel();
  expect(() => batches(model, [...toy], { batchSize: 2 })).toThrow(/takes a split.*with\(list\)/);
  expect(() => batches(model, toy.slice(0, 0), { batchSize: 2 })).toThrow(/empty split/);
  expect(() => batches(model, new Examples(4, toy.draw), { batchSize: 2 })).toThrow(/takes G as "g".*no features/);
  expect(() => mix([toy, 1])).toThrow(/splits with their shares/);
});
