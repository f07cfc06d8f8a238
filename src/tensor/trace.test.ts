import * as tf from '@tensorflow/tfjs';
import { afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { ready } from './backend';
import { hasKernels } from './kernels';
import { trace } from './trace';

beforeAll(ready);
beforeEach(({ skip }) => void (hasKernels() || skip('WebAssembly has no graphs')));
afterEach(() => void vi.restoreAllMocks());

const values = (tensors) => tensors.map((tensor) => tensor.arraySync());
const spyOnBinding = () => {
  const backend = tf.backend();
  const { binding } = backend;
  const calls = { loadSavedModel: 0, runSavedModel: 0, executeOp: 0 };
  const counting = Object.keys(calls).map((name) => [
    name,
    { value: (...args) => (calls[name]++, binding[name](...args)) },
  ]);
  vi.spyOn(backend, 'binding', 'get').mockReturnValue(Object.create(binding, Object.fromEntries(counting)));
  return calls;
};

test('a pure function runs once for each set of shapes, which share one graph', () => {
  const fn = vi.fn((x, { y }) => [tf.reshape(tf.add(tf.mul(x, 3), y), [x.size, 1]), y]);
  const [traced, calls] = [trace(fn, { name: 'It', pure: true }), spyOnBinding()];
  expect(values(traced(tf.tensor([1, 2]), { y: tf.tensor([10, 20]) }))).toEqual([
    [[13], [26]],
    [10, 20],
  ]);
  expect(values(traced(tf.tensor([1, 1, 1]), { y: tf.tensor([1, 2, 3]) }))[0]).toEqual([[4], [5], [6]]);
  const { executeOp } = calls;
  expect(values(traced(tf.tensor([0, 1]), { y: tf.tensor([5, 5]) }))[0]).toEqual([[5], [8]]);
  expect([fn.mock.calls.length, calls]).toEqual([2, { loadSavedModel: 1, runSavedModel: 3, executeOp }]);
});

test('one tensor given twice is not mistaken for two', () => {
  const [traced, x] = [trace((a, b) => [tf.sub(a, b)], { name: 'It', pure: true }), tf.tensor([1])];
  expect([values(traced(x, x)), values(traced(x, tf.tensor([4])))]).toEqual([[[0]], [[-3]]]);
});

test('a function that is not vouched for sees what it closes over as it is now', () => {
  let [factor, kept] = [1, undefined];
  const variable = tf.variable(tf.scalar(0));
  const traced = trace((x) => ((kept = tf.keep(tf.neg(x))), [tf.add(tf.mul(x, factor), variable)]), { name: 'It' });
  traced(tf.tensor([1]));
  factor = 5;
  variable.assign(tf.scalar(100));
  const calls = spyOnBinding();
  expect([values(traced(tf.tensor([2]))), kept.arraySync()]).toEqual([[[110]], [-2]]);
  expect(calls).toMatchObject({ loadSavedModel: 0, runSavedModel: 1 });
});

test.each([
  ["reads a tensor's values", (x) => [tf.mul(x, tf.sum(x).arraySync())], [[3, 6]], [[21, 28]]],
  ['calls Bincount', (x) => [tf.bincount(x.toInt(), tf.tensor1d([]), 4)], [[0, 1, 1, 0]], [[0, 0, 0, 1]]],
])('a function that %s goes on eagerly, is not run twice, and is told of once', (reason, work, first, second) => {
  const [warn, fn] = [vi.spyOn(console, 'warn').mockImplementation(() => {}), vi.fn(work)];
  const traced = trace(fn, { name: 'It', pure: true });
  expect([values(traced(tf.tensor([1, 2]))), values(traced(tf.tensor([3, 4])))]).toEqual([first, second]);
  expect([fn.mock.calls.length, warn.mock.calls]).toEqual([2, [[expect.stringContaining(reason)]]]);
});

test("a function's own error comes through, and leaves no tensor and no recording", () => {
  const [x, ids] = [tf.tensor([1, 2]), tf.tensor([7], [1], 'int32')];
  const before = tf.memory().numTensors;
  expect(() => trace((a) => [tf.reshape(tf.neg(a), [3])], { name: 'It' })(x)).toThrow(/3/);
  expect(() => trace((a, b) => [tf.gather(a, b)], { name: 'It' })(x, ids)).toThrow(/7 is not in/);
  expect([tf.memory().numTensors, tf.neg(x).arraySync()]).toEqual([before, [-1, -2]]);
});

test('only so many graphs stay loaded, and one that was let go is loaded again', () => {
  const all = Array.from({ length: 20 }, (_, count) =>
    trace((x) => [tf.add(x, count + 0.5)], { name: 'It', pure: true }),
  );
  for (const traced of all) traced(tf.scalar(0));
  expect([tf.backend().binding.getNumOfSavedModels(), values(all[0](tf.scalar(1)))]).toEqual([16, [1.5]]);
});

test('a started call runs while JavaScript goes on, holds its arguments, and rejects with its fault', async () => {
  const traced = trace((x, ids) => [tf.gather(x, ids)], { name: 'It', pure: true });
  const start = (id) => {
    const args = [tf.tensor([10, 20]), tf.tensor([id], [1], 'int32')];
    const running = traced.start(...args);
    tf.dispose(args);
    return running;
  };
  await start(0);
  const [calls, held] = [spyOnBinding(), tf.backend().binding.getNumOfTensors()];
  await expect(start(7)).rejects.toThrow(/7 is not in/);
  const results = (await Promise.all([start(1), start(0)])).flat();
  expect([values(results), calls.runSavedModel]).toEqual([[[20], [10]], 0]);
  tf.dispose(results);
  expect(tf.backend().binding.getNumOfTensors()).toBe(held);
});

test('the first calls can be left eager', () => {
  const [traced, calls] = [trace((x) => [tf.exp(x)], { name: 'It', pure: true, eagerCalls: 2 }), spyOnBinding()];
  expect([1, 2, 3].map(() => (traced(tf.scalar(0)), calls.runSavedModel))).toEqual([0, 0, 1]);
});
