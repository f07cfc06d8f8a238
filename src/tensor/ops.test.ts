import * as tf from '@tensorflow/tfjs';
import { beforeAll, expect, test } from 'vitest';
import { seeded } from '../io/random';
import { attend } from './attention';
import { ready } from './backend';
import { DropoutMasks } from './dropout';
import { filledTensor } from './filled';
import * as ops from './ops';
import * as plain from './plain';
import { tidyValues } from './tidy';

beforeAll(ready);

const random = seeded('ops');
const noise = (shape) =>
  tf.tensor(
    new Float32Array(tf.util.sizeFromShape(shape)).map(() => 4 * random() - 2),
    shape,
  );
const distance = (a, b) => tf.max(tf.abs(tf.sub(a, b))).dataSync()[0];
const ids = () => tf.tensor1d([2, 0, 2, 4], 'int32');
const hidden = () => tf.tensor([0, 0, -1e9, 0, 0]);
const tanhGelu = (x) =>
  tf.mul(
    tf.mul(x, 0.5),
    tf.add(1, tf.tanh(tf.mul(Math.sqrt(2 / Math.PI), tf.add(x, tf.mul(0.044715, tf.mul(x, tf.square(x))))))),
  );

// prettier-ignore
test.each([
  ['dense', ops.dense, plain.dense, [[4, 6], [3, 6], [3]]],
  ['logSoftmax', ops.logSoftmax, (x) => tf.logSoftmax(x), [[4, 6]]],
  ['relu', ops.relu, tf.relu, [[4, 6]]],
  ['gelu', ops.gelu, tanhGelu, [[4, 6]]],
  ['layerNorm', ops.layerNorm, (...inputs) => plain.layerNorm(...inputs, 1e-5), [[4, 6], [6], [6]]],
  ['lookUp', (table) => ops.lookUp(table, ids()), (table) => tf.matMul(tf.cast(tf.oneHot(ids(), 5), 'float32'), table), [[5, 3]]],
  ['denseCrossEntropy', (...x) => ops.denseCrossEntropy(...x, ids()), (...x) => plain.crossEntropy(plain.dense(...x), ids()), [[4, 3], [5, 3], [5]]],
  ['attend', (...x) => attend(...x, hidden()), (...x) => plain.attend(...x, hidden()), [[2, 3, 4, 6], [2, 3, 5, 6], [2, 3, 5, 6]]],
])('%s equals its plain formula, and so does its gradient', (_, fast, formula, shapes) => {
  const inputs = shapes.map(noise);
  const dy = noise(formula(...inputs).shape);
  const [ours, expected] = [fast, formula].map((operation) => tf.valueAndGrads(operation)(inputs, dy));
  expect(distance(ours.value, expected.value)).toBeLessThan(1e-5);
  ours.grads.forEach((gradient, input) => expect(distance(gradient, expected.grads[input])).toBeLessThan(1e-4));
});

test.each([40, 640, 1001])('the top k of rows of %d equal those of the plain kernel', (length) => {
  const x = noise([7, length]);
  const arrays = ({ values, indices }) => [values.arraySync(), indices.arraySync()];
  expect(arrays(ops.topK(x, 8))).toEqual(arrays(tf.topk(x, 8)));
});

test('filled tensors keep their values, though they share a buffer', () => {
  const tensors = [1, 2, 3].map((value) => filledTensor([64], (values) => values.fill(value)));
  expect(tensors.map((tensor) => tf.mean(tensor).arraySync())).toEqual([1, 2, 3]);
});

test('dropout zeroes its share, keeps the mean, masks the gradient alike, and differs from call to call', () => {
  const dropout = new DropoutMasks(0.25).at(DropoutMasks.draw(random));
  const ones = tf.ones([200, 100]);
  const { value, grad } = tf.valueAndGrad(dropout)(ones, ones);
  expect(value.dataSync().filter((each) => each === 0).length / ones.size).toBeCloseTo(0.25, 1);
  expect(tf.mean(value).dataSync()[0]).toBeCloseTo(1, 1);
  expect(distance(grad, value)).toBe(0);
  expect(distance(dropout(ones), value)).toBeGreaterThan(1);
});

test('a reshape that changes nothing outlives its input, and is freed in its turn', () => {
  const before = tf.memory().numDataBuffers;
  const x = tf.tensor([1, 2, 3]);
  const same = tf.reshape(x, [-1]);
  x.dispose();
  expect([...same.dataSync()]).toEqual([1, 2, 3]);
  same.dispose();
  expect(tf.memory().numDataBuffers).toBe(before);
});

test('values come out of tidyValues unsearched, and no tensor stays', () => {
  const before = tf.memory().numTensors;
  const values = {
    get searched() {
      throw new Error('searched');
    },
  };
  expect(tidyValues(() => (noise([2]), values)) === values).toBe(true);
  expect(tf.memory().numTensors).toBe(before);
});
