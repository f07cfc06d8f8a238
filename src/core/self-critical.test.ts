import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { mix } from './examples';
import { fit } from './fit';
import { generate } from './generate';
import { selfCritical } from './self-critical';
import { others, toy, toyModel } from './toy.fixture';

test('self-critical training raises its reward, whichever that is, and leaves no tensor', async () => {
  // The input does not tell the two captions apart, so equation 1 leaves them about equally likely.
  const split = toy.with(['a dog runs', 'a cat sleeps'].map((caption) => ({ ...toy.at(0), guide: '', caption })));
  for (const animal of ['cat', 'dog']) {
    const model = await toyModel({ layers: 1, variant: 'T' });
    await fit(model, split, { batchSize: 2, steps: 60, rate: 0.02, dropout: 0 });
    const reward = { name: 'animal', score: ({ caption }) => Number(caption.includes(animal)) };
    const share = async () => {
      const drawn = await generate(model, split.with(Array(30).fill(split.at(0))), { width: 1, sample: { seed: 5 } });
      return drawn.filter(reward.score).length / drawn.length;
    };
    expect(await share()).toBeLessThan(0.75);
    const before = tf.memory().numTensors;
    const objective = selfCritical(split, { reward });
    await fit(model, split, { objective, batchSize: 8, steps: 20, rate: 0.01, dropout: 0 });
    expect(tf.memory().numTensors).toBe(before);
    expect(await share()).toBeGreaterThan(0.85);
  }
});

test("with beams, a beam's captions are tried, and the one above their mean comes to lead", async () => {
  const split = toy.with(['a dog runs', 'a cat sleeps'].map((caption) => ({ ...toy.at(0), guide: '', caption })));
  for (const animal of ['cat', 'dog']) {
    const model = await toyModel({ layers: 1, variant: 'T' });
    await fit(model, split, { batchSize: 2, steps: 60, rate: 0.02, dropout: 0 });
    const tried = [];
    const reward = { name: 'animal', score: ({ caption }) => (tried.push(caption), Number(caption.includes(animal))) };
    await fit(model, split, {
      objective: selfCritical(split, { reward, beams: 2 }),
      batchSize: 1,
      steps: 8,
      rate: 0.01,
    });
    expect(tried.slice(0, 2).sort()).toEqual(['a cat sleeps', 'a dog runs']);
    expect((await generate(model, split))[0].caption).toContain(animal);
  }
  expect(() => selfCritical(split, { beams: 1 })).toThrow('2 beams or more');
});

test('beams that earn the same reward teach nothing, however high it is', async () => {
  const [model, split] = [await toyModel({ layers: 1 }), others(8)];
  const objective = selfCritical(split, { reward: { name: 'flat', score: () => 3 }, beams: 3 });
  expect((await fit(model, split, { objective, batchSize: 2, steps: 1 })).curve[0].gradientNorm).toBe(0);
});

test("the references are the photo's captions that hold the guide, and a mix is refused", async () => {
  const told = [
    ['dog', 'a dog runs'],
    ['grass', 'a dog on grass'],
    ['', 'a pet'],
  ];
  const own = told.map(([guide, caption]) => ({ ...toy.at(0), guide, caption }));
  const split = toy.with([...own, { image: 'another', guide: 'dog', caption: 'one more dog' }]);
  const seen = {};
  const reward = {
    name: 'seen',
    score: ({ guide, references }) => ((seen[`${guide}: ${references[0]}`] = references), 0),
  };
  const model = await toyModel({ layers: 1, variant: 'T' });
  await fit(model, split, { objective: selfCritical(split, { reward }), batchSize: 4, steps: 1 });
  expect(own.map(({ guide, caption }) => seen[`${guide}: ${caption}`])).toEqual([
    ['a dog runs', 'a dog on grass'],
    ['a dog on grass'],
    ['a pet', 'a dog runs', 'a dog on grass'],
  ]);
  expect(() =>
    selfCritical(
      mix([
        [split, 1],
        [toy, 1],
      ]),
    ),
  ).toThrow('takes one corpus');
});

test('the reward is CIDEr unless another is named, and an unknown one is refused', async () => {
  const [model, split] = [await toyModel({ layers: 1 }), others(8)];
  await fit(model, split, { batchSize: 4, steps: 30, rate: 0.02 });
  const run = (options?) => fit(model, split, { objective: selfCritical(split, options), batchSize: 4, steps: 1 });
  expect((await run()).curve[0].gradientNorm).toBeGreaterThan(0);
  // By the references of the batch, a lone example's n-grams would all weigh nothing.
  const alone = await fit(model, split, { objective: selfCritical(split, { beams: 4 }), batchSize: 1, steps: 1 });
  expect(alone.curve[0].gradientNorm).toBeGreaterThan(0);
  await expect(run({ reward: 'cidre' })).rejects.toThrow('no metric "cidre"');
});
