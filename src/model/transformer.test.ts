import * as tf from '@tensorflow/tfjs';
import { beforeAll, describe, expect, test } from 'vitest';
import { seeded } from '../io/random';
import { ready } from '../tensor/backend';
import { DEFAULT_SEARCH } from './beam-search';
import { copyState } from './copying';
import { generate } from './generation';
import { parseVariant, SIZES } from './settings';
import { networkOf, toyBatch, toyModel } from './toy.fixture';
import { captionLosses } from './transformer';
import { parameterCount } from './weights';

beforeAll(ready);

const losses = (model, batch) => tf.tidy(() => [...captionLosses(networkOf(model), batch).dataSync()]);
const search = { ...DEFAULT_SEARCH, maxLength: 6 };

/** An untrained model would never end a caption. */
function readyToEnd(model) {
  const flat = model.parameters.flat.dataSync();
  flat[flat.length - model.settings.subtokens + 2] = 4;
  model.parameters.assign(tf.tensor1d(flat));
  return model;
}

describe.each([
  ['every input', {}],
  ['the guide alone', { images: [] }],
  ['no guide', { guided: false }],
  ['copying', { copy: true }],
])('with %s', (_, changes) => {
  test('padding and batch neighbours change no loss and no caption', () => {
    const model = readyToEnd(toyModel(changes));
    const together = losses(model, toyBatch());
    const captions = generate(networkOf(model), toyBatch(), search);
    for (const photo of [0, 1, 2, 3]) {
      expect(losses(model, toyBatch([photo]))[0]).toBeCloseTo(together[photo], 3);
      const [alone] = generate(networkOf(model), toyBatch([photo]), search);
      expect(alone.map(({ subtokens }) => subtokens)).toEqual(captions[photo].map(({ subtokens }) => subtokens));
    }
  });

  test('cached decoding gives each caption the probability that an uncached pass does', () => {
    const model = readyToEnd(toyModel(changes));
    generate(networkOf(model), toyBatch(), { ...search, minLength: 4, lengthPenalty: 0 }).forEach((best, photo) => {
      expect(best.map(({ finished }) => finished)).toEqual([true, true, true, true, true]);
      const batch = { ...toyBatch(best.map(() => photo)), captions: best.map(({ subtokens }) => subtokens) };
      losses(model, batch).forEach((loss, rank) => expect(best[rank].score).toBeCloseTo(-loss, 3));
    });
  });

  test("each weight's gradient matches finite differences", () => {
    const { settings, parameters } = toyModel(changes);
    const batch = toyBatch([0, 2]);
    const loss = (weights) => tf.sum(captionLosses({ settings, weights }, batch));
    const gradient = parameters.differentiate(loss).gradient.dataSync();
    const random = seeded('direction');
    let offset = 0;
    for (const [name, weight] of Object.entries(parameters.weights)) {
      const direction = new Float32Array(weight.size).map(() => (random() < 0.5 ? -1 : 1) / Math.sqrt(weight.size));
      const slope = direction.reduce((sum, value, index) => sum + value * gradient[offset + index], 0);
      offset += weight.size;
      const at = (distance) =>
        tf.tidy(() => {
          const moved = tf.add(weight, tf.mul(tf.tensor(direction, weight.shape), distance));
          return loss({ ...parameters.weights, [name]: moved }).dataSync()[0];
        });
      // A ReLU's kink may fall inside one step size, but hardly inside all.
      const errors = [0.01, 0.003].map((step) => Math.abs((at(step) - at(-step)) / (2 * step) - slope));
      expect(Math.min(...errors), name).toBeLessThan(0.01 + 0.03 * Math.abs(slope));
    }
  });
});

test('the guide and each image feature reach the loss', () => {
  const [model, first, second] = [toyModel(), toyBatch([0]), toyBatch([1])];
  const others = [
    { ...first, guides: second.guides },
    { ...first, features: { ...first.features, G: second.features.G } },
    { ...first, features: { ...first.features, R_GR: second.features.R_GR } },
  ];
  for (const other of others) expect(losses(model, other)[0]).not.toBeCloseTo(losses(model, first)[0], 3);
});

test('decoding leaves no tensor behind', () => {
  const model = readyToEnd(toyModel({ copy: true }));
  const before = tf.memory().numTensors;
  generate(networkOf(model), toyBatch(), search);
  expect(tf.memory().numTensors).toBe(before);
});

test("the paper's size has the paper's parameter counts, within 2%", () => {
  const input = (name, regions, width) => ({ name, feature: name, extractor: '', shape: [regions, width] });
  const images = [input('G', 1, 64), input('R_GR', 16, 64), input('R_FRCNN', 16, 2048)];
  const count = (inputs) =>
    parameterCount({ ...SIZES.paper, images: images.slice(0, inputs), guided: true, copy: false });
  expect(Math.abs(count(2) / 47.3e6 - 1)).toBeLessThan(0.02);
  expect(Math.abs(count(3) / 48.6e6 - 1)).toBeLessThan(0.02);
});

test('a variant names its inputs in any order, and an unknown one is refused', () => {
  expect(parseVariant('R_GR + T+G', ['G', 'R_GR'])).toEqual({ guided: true, images: ['G', 'R_GR'] });
  expect(() => parseVariant('T+R', ['G'])).toThrow(/"R".*T, G/);
});

test("the copy offers the guide's next subtoken, starts again after a break, and stops once the guide is said", () => {
  const offers = [[], [9, 5], [5, 6, 9], [5, 6, 7], [5, 6, 7, 9, 5]].map((said) => copyState([5, 6, 7], said).next);
  expect(offers).toEqual([5, 6, 5, -1, -1]);
});
