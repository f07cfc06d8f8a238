import * as tf from '@tensorflow/tfjs';
import { afterEach, expect, test, vi } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { loadModel } from '../stored/checkpoint';
import { fit } from '../stored/training-state';
import * as graph from '../tensor/graph';
import { hasKernels } from '../tensor/kernels';
import { setTracing } from '../tensor/trace';
import { createModel } from './create-model';
import { evaluate } from './evaluate';
import { Examples, mix } from './examples';
import { generate } from './generate';
import { defineModel } from './model';
import { learningRate } from './optimizers';
import { others, SENTENCES, toy, toyModel, toyPhotos, valuesOf, VARIANTS } from './toy.fixture';
import { trainingSettings } from './training-settings';

/** Dev CIDEr as the test dictates it. */
const dictated = vi.hoisted(() => ({ cider: undefined }));
vi.mock('./evaluate', async (original) => {
  const { evaluate } = await original();
  return {
    evaluate: (model, ...rest) =>
      dictated.cider ? { scores: { CIDEr: dictated.cider(model) } } : evaluate(model, ...rest),
  };
});

afterEach(() => {
  setTracing(true);
  dictated.cider = undefined;
  vi.restoreAllMocks();
});

const SHORT = { batchSize: 2, steps: 12, evaluations: 4 };
/** Long enough to be traced. */
const LONG = { batchSize: 2, steps: 40, evaluations: 4 };
const small = (changes = {}) => toyModel({ layers: 1, ...changes });
const dev = { dev: others(5), decoding: { maxLength: 1, width: 1 } };
const graphs = () => tf.backend().binding?.getNumOfSavedModels();

test('one batch can be overfitted', async () => {
  const model = await small();
  const { curve } = await fit(model, toy, { batchSize: 4, steps: 120, rate: 0.02, dropout: 0 });
  expect(curve.at(-1).loss).toBeLessThan(0.05);
  expect((await generate(model, toy)).map(({ caption }) => caption)).toEqual(SENTENCES);
});

/** The first steps of a traced run and of an eager one. `optionsOf` is called anew for each. */
async function expectTracedLikeEager(changes, optionsOf = () => ({})) {
  const runs = [];
  for (const traced of [true, false]) {
    setTracing(traced);
    const [model, curve, stop] = [await small(changes), [], new AbortController()];
    const onProgress = ({ loss, gradientNorm }) => curve.push([loss, gradientNorm]) === 6 && stop.abort();
    const options = { ...LONG, optimizer: 'sgd', rate: 0.05, onProgress, signal: stop.signal, ...optionsOf() };
    await expect(fit(model, toy, options)).rejects.toThrow(/abort/i);
    runs.push([...curve.flat(), ...Object.values(valuesOf(model)).flatMap((values) => [...values])]);
  }
  expect(Math.max(...runs[0].map((value, place) => Math.abs(value - runs[1][place])))).toBeLessThan(1e-3);
}

test.each(VARIANTS)('with %s, traced and eager training agree on losses, gradients and weights', async (_, changes) => {
  const warn = vi.spyOn(console, 'warn');
  await expectTracedLikeEager(changes);
  if (hasKernels()) expect([graphs() > 0, warn.mock.calls]).toEqual([true, []]);
});

const OBJECTIVES = {
  'is made of tensors': () => (model, batch) =>
    tf.add(model.loss(batch), tf.mean(tf.square(model.logits(batch)), [1, 2])),
  'reads the examples': () => (model, batch) =>
    tf.mul(
      model.loss(batch),
      batch.examples.map(({ guide }) => 1 / guide.length),
    ),
  'counts its calls':
    (calls = 0) =>
    (model, batch) =>
      tf.mul(model.loss(batch), 1 / ++calls),
  'keeps a running mean':
    (mean = tf.variable(tf.scalar(1), false)) =>
    (model, batch) => {
      const losses = model.loss(batch);
      const scaled = tf.div(losses, mean.clone());
      mean.assign(tf.mean(losses));
      return scaled;
    },
};

test.each(Object.keys(OBJECTIVES))('an objective that %s is traced, and never stale', async (name) => {
  const warn = vi.spyOn(console, 'warn');
  await expectTracedLikeEager({}, () => ({ objective: OBJECTIVES[name]() }));
  if (hasKernels()) expect(warn).not.toHaveBeenCalled();
});

test('an objective that reads a value half way runs eagerly, and says so once', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const objective = (model, batch) => ((losses) => tf.div(losses, losses.dataSync()[0]))(model.loss(batch));
  await expectTracedLikeEager({}, () => ({ objective }));
  if (hasKernels())
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/^Training runs one operation.*half way/)]]);
});

test('in a traced run, dropout differs between steps and repeats with the seed', async () => {
  const lossesOf = async (options) =>
    (await fit(await small(), toy.slice(0, 1), { ...LONG, batchSize: 1, rate: 1e-12, ...options })).curve.map(
      ({ loss }) => loss,
    );
  const losses = await lossesOf({ seed: 1 });
  expect(new Set(losses.map((loss) => loss.toFixed(5))).size).toBeGreaterThan(35);
  expect(await lossesOf({ seed: 1 })).toEqual(losses);
  expect(await lossesOf({ seed: 2 })).not.toEqual(losses);
});

test('bfloat16 products give nearly the loss of float32 ones, which stand in for them on other machines', async ({
  skip,
}) => {
  const onWarning = vi.fn();
  const lossOf = async (precision) =>
    (await fit(await small(), toy, { ...SHORT, steps: 2, precision, onWarning })).curve[0].loss;
  const exact = await lossOf('float32');
  vi.spyOn(graph, 'hasBfloat16').mockReturnValue(false);
  expect(await lossOf('bfloat16')).toBe(exact);
  expect(onWarning.mock.calls).toEqual([['This machine has no bfloat16, so the run is in float32.']]);
  if (!hasKernels()) skip('WebAssembly has no bfloat16');
  vi.spyOn(graph, 'hasBfloat16').mockReturnValue(true);
  const rounded = await lossOf('bfloat16');
  expect(rounded).not.toBe(exact);
  expect(rounded / exact).toBeCloseTo(1, 2);
});

test.each([
  ['adamw', 'killed'],
  ['sgd', 'killed'],
  ['adamw', 'stopped'],
])('with %s, a run that is %s and resumed ends where an unbroken one does', async (optimizer, how) => {
  const options = { ...LONG, ...dev, steps: 70, evaluations: 3, optimizer, folder: temporaryFolder() };
  const unbroken = await small();
  const { curve } = await fit(unbroken, toy, { ...options, folder: undefined });
  const stop = new AbortController();
  function onProgress({ step }) {
    if (step === 30 && how === 'killed') throw new Error('aborted');
    if (step === 30) setImmediate(() => stop.abort()); // Between two points of the curve.
  }
  await expect(fit(await small(), toy, { ...options, onProgress, signal: stop.signal })).rejects.toThrow(/abort/i);
  const [resumed, taken] = [await small(), []];
  const again = await fit(resumed, toy, { ...options, onProgress: ({ step, earlier }) => earlier || taken.push(step) });
  expect([again.curve, taken[0]]).toEqual([curve, how === 'killed' ? 26 : 32]);
  expect([resumed, await loadModel(options.folder)].map(valuesOf)).toEqual([valuesOf(unbroken), valuesOf(unbroken)]);
  await expect(fit(await small(), toy, { ...options, rate: 1 })).rejects.toThrow(/other settings or data/);
});

test('tensors and graphs do not pile up, within a run or over many', async () => {
  const after = [];
  for (const seed of [1, 2, 3]) {
    const [model, counts] = [await small({ copy: true, seed }), new Set()];
    await fit(model, toy, {
      ...LONG,
      ...dev,
      seed,
      onProgress: ({ step }) => step > 10 && counts.add(tf.memory().numTensors),
    });
    model.dispose();
    after.push([counts.size, tf.memory().numTensors, tf.memory().numDataBuffers, graphs()]);
  }
  expect(after).toEqual(Array(3).fill([1, ...after[0].slice(1)]));
});

test.each([undefined, 'a folder'])(
  'the best weights by dev CIDEr are kept in %s, and training stops when it no longer rises',
  async (where) => {
    const [scores, weights, model] = [[0.1, 0.5, 0.4, 0.3, 0.9], [], await small()];
    dictated.cider = () => scores[weights.push(valuesOf(model)) - 1];
    const { curve } = await fit(model, toy, {
      ...SHORT,
      ...dev,
      evaluations: 6,
      patience: 2,
      folder: where && temporaryFolder(),
    });
    expect(curve.at(-1)).toMatchObject({ step: 8, devCider: 0.3, devLoss: expect.closeTo(curve.at(-1).loss, -0.5) });
    expect(valuesOf(model)).toEqual(weights[1]);
  },
);

test('a loss that turns NaN stops the run and keeps the last good checkpoint', async () => {
  let good;
  const read = (image, feature, into) => (good ? into.fill(NaN) : toyPhotos.read(image, feature, into));
  const [model, folder] = [await small(), temporaryFolder()];
  dictated.cider = () => ((good = valuesOf(model)), 1);
  const spoiling = new Examples(4, toy.draw, { ...toyPhotos, read });
  await expect(fit(model, spoiling, { ...SHORT, ...dev, folder })).rejects.toThrow(
    /NaN at step 5.*last good checkpoint/, // The batch of step 4 was made before the evaluation.
  );
  expect(valuesOf(await loadModel(folder))).toEqual(good);
});

test('accumulating two batches is one step on both', async () => {
  const after = async (accumulate) => {
    const model = await toyModel();
    await fit(model, toy, { optimizer: 'sgd', rate: 0.1, dropout: 0, steps: 1, batchSize: 4 / accumulate, accumulate });
    return [...model.weights.embedding.dataSync()];
  };
  expect(await after(2)).toEqual((await after(1)).map((value) => expect.closeTo(value, 5)));
});

test("AdamW's first step moves each weight by the rate; its decay shrinks matrices, and neither gains nor biases", async () => {
  const stepped = async (objective, weightDecay) => {
    const model = await small();
    model.weights['output.bias'].assign(tf.onesLike(model.weights['output.bias']));
    const before = valuesOf(model);
    await fit(model, toy, { steps: 1, rate: 0.1, weightDecay, objective });
    return (name) => [before[name][0], model.weights[name].dataSync()[0]];
  };
  const decayed = await stepped((model, batch) => tf.mul(model.loss(batch), 0), 0.5);
  expect([decayed('decoder.norm.gain'), decayed('output.bias')].flat()).toEqual([1, 1, 1, 1]);
  expect(decayed('embedding')[1] / decayed('embedding')[0]).toBeCloseTo(0.95, 5);
  const [from, to] = (await stepped(undefined, 0))('decoder.norm.gain');
  expect(Math.abs(to - from)).toBeCloseTo(0.1, 4);
});

test('frozen weights stay as they are', async () => {
  const model = await small();
  const before = valuesOf(model);
  await fit(model, toy, { ...SHORT, freeze: /^(encoder|embedding)/ });
  const kept = Object.keys(before).filter((name) => `${before[name]}` === `${model.weights[name].dataSync()}`);
  expect(kept).toEqual(Object.keys(before).filter((name) => /^(encoder|embedding)/.test(name)));
  await expect(fit(model, toy, { freeze: /encodr/ })).rejects.toThrow(/no weight's name matches/);
});

test('a model of your own is trained, decoded and scored like ours', async () => {
  const { tokenizer } = await small();
  const table = tf.variable(tf.zeros([tokenizer.pieces.length, tokenizer.pieces.length]));
  const bigram = defineModel({ tokenizer, weights: { table }, logits: ({ subtokens }) => tf.gather(table, subtokens) });
  await fit(bigram, toy.slice(1, 2), { ...LONG, rate: 0.5 });
  const length = { name: 'Letters', score: ({ caption }) => caption.length };
  const { captions, scores } = await evaluate(bigram, others(2), { metrics: ['rouge', length], forceGuide: false });
  expect(captions[0]).toEqual({ image: 'other-0.jpg', guide: 'dog', caption: 'a cat sleeps' });
  expect(scores.Letters).toBe(12);
});

test('a decoding rule sees its example, and is obeyed', async () => {
  const model = await small();
  const adjust = (next, { example, subtokens }) => {
    next.fill(-Infinity)[model.tokenizer.encode(example.guide)[subtokens.length] ?? model.tokenizer.end] = 0;
  };
  expect((await generate(model, toy, { adjust })).map(({ caption }) => caption)).toEqual(
    Array.from(toy, ({ guide }) => guide),
  );
});

test('a test photo that was trained on is named: in any corpus of a mix, or before fine-tuning', async () => {
  const [model, warnings, folder] = [await small(), [], temporaryFolder()];
  const quick = {
    metrics: ['rouge'],
    maxLength: 1,
    onWarning: (message) => /trained on/.test(message) && warnings.push(message),
  };
  await fit(
    model,
    mix([
      [others(2), 1],
      [toy.slice(0, 1), 1],
    ]),
    { steps: 1, folder },
  );
  await evaluate(model, toy.slice(1), quick);
  expect(warnings).toEqual([]);
  const tuned = await createModel(toy, { from: await loadModel(folder) });
  await fit(tuned, toy.slice(3), { steps: 1 });
  await evaluate(tuned, toy, quick);
  expect(warnings).toEqual([expect.stringContaining('2 of these 4 photos (0.jpg, 3.jpg)')]);
});

test('a dev set of one photo is warned of, and a wrong option or objective is refused', async () => {
  const [model, onWarning] = [await small(), vi.fn()];
  await fit(model, toy, { steps: 1, ...dev, dev: others(1), onWarning });
  expect(onWarning).toHaveBeenCalledWith(expect.stringMatching(/one photo, on which CIDEr is always 0/));
  await expect(fit(model, toy, { step: 3 })).rejects.toThrow(/no option "step". Did you mean "steps"/);
  await expect(fit(model, toy, { objective: (...args) => tf.sum(args[0].loss(args[1])) })).rejects.toThrow(
    /for each example/,
  );
});

test("SGD's rate falls by steps; AdamW's warms up, then falls to nothing", () => {
  const sgd = trainingSettings({ optimizer: 'sgd', rate: 0.128, warmupSteps: 0, decaySteps: 10, steps: 100 }, 0);
  expect([9, 10, 25].map((step) => learningRate(sgd, step))).toEqual([0.128, 0.128 * 0.95, 0.128 * 0.95 ** 2]);
  const adamW = trainingSettings({ rate: 1, warmupSteps: 10, steps: 109 }, 0);
  expect([5, 10, 109].map((step) => learningRate(adamW, step))).toEqual([0.5, 1, 0.01]);
});
