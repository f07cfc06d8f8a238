import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describe } from '../captioning/describe';
import { loadModel } from '../model/checkpoint';
import { GUIDES, SENTENCES, toyBatch, toyExamples, toyModel, vocabulary } from '../model/toy.fixture';
import { ready } from '../tensor/backend';
import { batches } from './batches';
import { learningRate } from './optimizers';
import { DEFAULT_TRAINING } from './settings';
import { train } from './train';
import { Trainer } from './trainer';

const root = mkdtempSync(join(tmpdir(), 'training-'));
beforeAll(ready);
afterAll(() => rmSync(root, { recursive: true }));

function job(changes = {}, others = {}) {
  const settings = { ...DEFAULT_TRAINING, batchSize: 2, steps: 12, warmupSteps: 2, evaluations: 4, ...changes };
  const folder = mkdtempSync(join(root, 'run-'));
  return {
    model: toyModel({ layers: 1 }),
    sources: [toyExamples],
    settings,
    folder,
    devCider: async () => 0,
    ...others,
  };
}

test('one batch can be overfitted', async () => {
  const run = job({ batchSize: 4, steps: 120, rate: 0.02, dropout: 0 });
  const { curve } = await train(run);
  expect(curve.at(-1).loss).toBeLessThan(0.05);
  const captions = await describe(
    run.model,
    toyExamples.map(({ readFeatures }, photo) => ({ guide: GUIDES[photo], readFeatures })),
  );
  expect(captions.map(([best]) => best.text)).toEqual(SENTENCES);
});

test.each(['adamw', 'sgd'])('with %s, a run killed and resumed ends where an unbroken one does', async (optimizer) => {
  const settings = { optimizer, accumulate: 2 };
  const unbroken = job(settings);
  const expected = await train(unbroken);
  const killed = job(settings, {
    onProgress({ step }) {
      if (step === 8) throw new Error('killed');
    },
  });
  await expect(train(killed)).rejects.toThrow('killed');
  const resumed = job(settings, { folder: killed.folder });
  expect((await train(resumed)).curve).toEqual(expected.curve);
  expect(resumed.model.parameters.arrays()).toEqual(unbroken.model.parameters.arrays());
  await expect(train(job({ rate: 1 }, { folder: killed.folder }))).rejects.toThrow(/other settings or data/);
});

test('the tensor count stays flat', async () => {
  const counts = [];
  const run = job(
    { accumulate: 2 },
    { model: toyModel({ copy: true }), onProgress: () => counts.push(tf.memory().numTensors) },
  );
  const before = tf.memory().numTensors;
  await train(run);
  expect(counts).toEqual(Array(12).fill(counts[0]));
  expect(tf.memory().numTensors).toBe(before);
});

test('the best checkpoint by dev CIDEr is kept, and training stops when it no longer rises', async () => {
  const [scores, weights] = [[0.1, 0.5, 0.4, 0.3, 0.9], []];
  const devCider = async (model) => scores[weights.push(model.parameters.arrays()) - 1];
  const run = job({ evaluations: 6, patience: 2 }, { devCider });
  expect((await train(run)).curve.at(-1).step).toBe(8);
  expect(loadModel(run.folder).parameters.arrays()).toEqual(weights[1]);
});

test('a loss that turns NaN stops the run and keeps the last good checkpoint', async () => {
  let good;
  const spoiling = toyExamples.map((example) => ({
    ...example,
    readFeatures: (input, into) => (good ? into.fill(NaN) : example.readFeatures(input, into)),
  }));
  const run = job({}, { sources: [spoiling], devCider: async (model) => ((good = model.parameters.arrays()), 1) });
  await expect(train(run)).rejects.toThrow(/NaN at step 4.*last good checkpoint/);
  expect(loadModel(run.folder).parameters.arrays()).toEqual(good);
});

test('accumulating two batches is one step on both', async () => {
  const after = async (groups) => {
    const model = toyModel();
    const settings = {
      ...DEFAULT_TRAINING,
      optimizer: 'sgd',
      rate: 0.1,
      warmupSteps: 0,
      dropout: 0,
      accumulate: groups.length,
    };
    await new Trainer(model, settings, 1).step(groups.map(toyBatch).values(), 1);
    return model.parameters.flat;
  };
  const [whole, halves] = [
    await after([[0, 1, 2, 3]]),
    await after([
      [0, 1],
      [2, 3],
    ]),
  ];
  expect(tf.max(tf.abs(tf.sub(whole, halves))).dataSync()[0]).toBeLessThan(1e-5);
});

test("SGD's rate falls by steps; AdamW's warms up, then falls to nothing", () => {
  const sgd = { ...DEFAULT_TRAINING, optimizer: 'sgd', rate: 0.128, warmupSteps: 0, decaySteps: 10 };
  expect([9, 10, 25].map((step) => learningRate(sgd, step, 100))).toEqual([0.128, 0.128 * 0.95, 0.128 * 0.95 ** 2]);
  const adamW = { ...DEFAULT_TRAINING, rate: 1, warmupSteps: 10 };
  expect([5, 10, 109].map((step) => learningRate(adamW, step, 109))).toEqual([0.5, 1, 0.01]);
});

test('a mix draws its corpora by their shares, and every example of one equally often', () => {
  const sources = [
    Object.assign(toyExamples.slice(0, 3), { share: 1 }),
    Object.assign(toyExamples.slice(3), { share: 3 }),
  ];
  const stream = batches(sources, toyModel(), { ...DEFAULT_TRAINING, batchSize: 2 });
  const seen = Array.from({ length: 12 }, () => stream.next().value.captions)
    .flat()
    .map((ids) => vocabulary.decode(ids));
  expect(SENTENCES.map((sentence) => seen.filter((each) => each === sentence).length)).toEqual([2, 2, 2, 18]);
});
