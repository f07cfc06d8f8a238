import * as tf from '@tensorflow/tfjs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { seeded } from '../io/random';
import { setTracing } from '../tensor/trace';
import { guideProgress } from './batch';
import { createModel } from './create-model';
import { bestCaptions, generate, logProbabilities } from './generate';
import { sumOverCaption } from './model';
import { parseVariant, SIZES } from './settings';
import { others, toy, toyBatch, toyModel, valuesOf, VARIANTS } from './toy.fixture';
import { parameterCount } from './weights';
import { withCaptions } from './batch';

/** An untrained model would never end a caption. */
async function readyToEnd(changes, bias = 4) {
  const model = await toyModel(changes);
  const { 'output.bias': biases } = model.weights;
  tf.tidy(() => biases.assign(tf.mul(tf.oneHot(model.tokenizer.end, biases.size).toFloat(), bias)));
  return model;
}

describe.each(VARIANTS)('with %s', (_, changes) => {
  test('padding and batch neighbours change no loss and no caption', async () => {
    const model = await readyToEnd(changes);
    const [together, captions] = [await logProbabilities(model, toy), await bestCaptions(model, toy, { maxLength: 6 })];
    for (const photo of [0, 1, 2, 3]) {
      const one = toy.slice(photo, photo + 1);
      expect((await logProbabilities(model, one))[0]).toBeCloseTo(together[photo], 3);
      const [alone] = await bestCaptions(model, one, { maxLength: 6 });
      expect(alone.map(({ subtokens }) => subtokens)).toEqual(captions[photo].map(({ subtokens }) => subtokens));
    }
  });

  test('cached decoding, the loss and the logits give a caption one probability', async () => {
    const model = await readyToEnd(changes);
    const found = await bestCaptions(model, toy, { minLength: 4, maxLength: 6, lengthPenalty: 0 });
    const all = found.flatMap((best, example) => best.map((caption) => ({ ...caption, example })));
    expect(all.filter(({ finished }) => finished)).toHaveLength(20);
    const batch = withCaptions(model, toyBatch(model), all);
    const chosen = tf.mul(tf.logSoftmax(model.logits(batch)), tf.oneHot(batch.labels, model.settings.subtokens));
    const expected = all.map(({ score }) => expect.closeTo(score, 3));
    expect(tf.neg(model.loss(batch)).arraySync()).toEqual(expected);
    expect(sumOverCaption(tf.sum(chosen, -1), batch).arraySync()).toEqual(expected);
  });

  test('traced decoding, from which finished examples leave, equals eager decoding', async () => {
    const [model, split] = [await readyToEnd(changes, 1.2), others(40)];
    const sizes = new Set();
    const options = {
      width: 2,
      maxLength: 8,
      onStep: (beams) => sizes.add(new Set(beams.map(({ example }) => example)).size),
    };
    const graphs = () => tf.backend().binding?.getNumOfSavedModels() ?? 1;
    const traced = await bestCaptions(model, split, options);
    expect(graphs()).toBeGreaterThan(0);
    setTracing(false);
    onTestFinished(() => setTracing(true));
    const eager = await bestCaptions(model, split, options);
    expect(traced).toEqual(
      eager.map((best) => best.map((each) => ({ ...each, score: expect.closeTo(each.score, 3) }))),
    );
    expect(sizes.size).toBeGreaterThan(1);
  });

  test("each weight's gradient matches finite differences", async () => {
    const model = await toyModel(changes);
    const batch = toyBatch(
      model,
      toy.filter((_, index) => index % 2 === 0),
    );
    const loss = () => tf.sum(model.loss(batch));
    const { grads } = tf.variableGrads(loss, Object.values(model.weights));
    const random = seeded('direction');
    for (const [name, weight] of Object.entries(model.weights)) {
      const values = new Float32Array(weight.size).map(() => (random() < 0.5 ? -1 : 1) / Math.sqrt(weight.size));
      const [direction, start] = [tf.tensor(values, weight.shape), weight.clone()];
      const slope = tf.sum(tf.mul(direction, grads[weight.name])).arraySync();
      const at = (distance) =>
        tf.tidy(() => (weight.assign(tf.add(start, tf.mul(direction, distance))), loss().arraySync()));
      // A ReLU's kink may fall inside one step size, but hardly inside all.
      const fits = (step) => Math.abs((at(step) - at(-step)) / (2 * step) - slope) < 0.01 + 0.03 * Math.abs(slope);
      expect([0.01, 0.003].some(fits), name).toBe(true);
      weight.assign(start);
    }
  });
});

test('the guide and each image feature reach the loss', async () => {
  const model = await toyModel();
  const [first, second] = [0, 1].map((photo) => toyBatch(model, toy.slice(photo, photo + 1)));
  const changed = [
    { ...first, guides: second.guides, guideMask: second.guideMask },
    { ...first, features: { ...first.features, G: second.features.G } },
    { ...first, features: { ...first.features, R_GR: second.features.R_GR } },
  ];
  for (const other of changed)
    expect(model.loss(other).dataSync()[0]).not.toBeCloseTo(model.loss(first).dataSync()[0], 3);
});

test('a model leaves no tensor behind', async () => {
  const before = tf.memory().numTensors;
  const model = await readyToEnd({ copy: true });
  await generate(model, others(33), { maxLength: 4 });
  await generate(model, toy, { maxLength: 4, forceGuide: true });
  await logProbabilities(model, toy);
  model.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

test('an input can be added to a trained model, and none taken away', async () => {
  const from = await toyModel({ variant: 'T+G', seed: 7 });
  const grown = await createModel(toy, { from, variant: 'T+G+R_GR' });
  expect(valuesOf(grown)).toMatchObject({ ...valuesOf(from), 'features.R_GR.position': expect.anything() });
  expect(await generate(grown, toy, { maxLength: 2 })).toHaveLength(4);
  await expect(createModel(toy, { from, variant: 'T' })).rejects.toThrow(/is T\+G, so training cannot make it T\./);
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

test("the copy offers the guide's next subtoken until the guide is said as whole words", () => {
  const pieces = [' a', ' red', ' car', 'pet', ' stops'];
  const offered = (guide, said) => {
    const ids = (texts) => texts.map((text) => pieces.indexOf(text));
    return guideProgress({ pieces }, ids(guide), ids(said)).map(([, next]) => pieces[next]);
  };
  const [red, car, none] = [' red', ' car', undefined];
  expect(offered([red, car], [red, ' a', red, red, car, ' stops', red])).toEqual([
    red,
    car,
    red,
    car,
    car,
    none,
    none,
    none,
  ]);
  expect(offered([car], [' a', car, 'pet', ' stops'])).toEqual([car, car, none, car, car]);
});
