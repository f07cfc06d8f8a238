/** The operations that all networks share. Activations are matrices: [rows, width], a row for each token. */
import * as tf from '@tensorflow/tfjs';
import { hasKernels, kernel, withGradient } from './kernels';
import * as plain from './plain';

/** A matrix product, for use inside `withGradient`. */
export function product(a: tf.Tensor, b: tf.Tensor, transposeA = false, transposeB = false): tf.Tensor {
  if (!hasKernels()) return tf.matMul(transposeA ? tf.transpose(a) : a, transposeB ? tf.transpose(b) : b);
  return kernel('MatMul', [a, b], { transpose_a: transposeA, transpose_b: transposeB });
}

const multiply = (a: tf.Tensor, b: tf.Tensor): tf.Tensor => kernel('Mul', [a, b]);
const subtract = (a: tf.Tensor, b: tf.Tensor): tf.Tensor => kernel('Sub', [a, b]);
const columnSums = (x: tf.Tensor): tf.Tensor => kernel('BiasAddGrad', [x]);

/** x · weightᵀ + bias. The weight is [out, in], as in PyTorch: oneDNN multiplies that layout up to twice as fast. */
export function dense(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  if (!hasKernels()) return plain.dense(x, weight, bias);
  return withGradient([x, weight, bias], () => ({
    value: kernel('BiasAdd', [product(x, weight, false, true), bias]),
    saved: [x, weight],
    gradient: (dy, [x, weight]) => [product(dy, weight), product(dy, x, true), columnSums(dy)],
  }));
}

export function relu(x: tf.Tensor): tf.Tensor {
  if (!hasKernels()) return tf.relu(x);
  return withGradient([x], () => {
    const value = kernel('Relu', [x]);
    return { value, saved: [value], gradient: (dy, [value]) => [kernel('ReluGrad', [dy, value])] };
  });
}

/** The tanh approximation of GELU, through the identity (1 + tanh z) / 2 = sigmoid 2z. */
export function gelu(x: tf.Tensor): tf.Tensor {
  const slope = 2 * Math.sqrt(2 / Math.PI);
  return tf.tidy(() => tf.mul(x, tf.sigmoid(tf.mul(x, tf.add(tf.mul(tf.mul(x, x), 0.044715 * slope), slope)))));
}

/** Layer normalization (Ba et al. 2016). Each mean over a row is a product with a vector, which is the faster kernel. */
export function layerNorm(x: tf.Tensor, gain: tf.Tensor, bias: tf.Tensor, epsilon = 1e-5): tf.Tensor {
  if (!hasKernels()) return plain.layerNorm(x, gain, bias, epsilon);
  const width = gain.size;
  const rowSums = (matrix: tf.Tensor, weights: tf.Tensor): tf.Tensor => product(matrix, weights, false, true); // [row, 1]
  return withGradient([x, gain, bias], () => {
    const even = tf.tensor2d(new Float32Array(width).fill(1 / width), [1, width]);
    const centred = subtract(x, rowSums(x, even));
    const scale = kernel('Rsqrt', [tf.add(rowSums(multiply(centred, centred), even), epsilon)]);
    const normal = multiply(centred, scale);
    return {
      value: kernel('BiasAdd', [multiply(normal, gain), bias]),
      saved: [normal, scale, gain, even],
      gradient(dy, [normal, scale, gain, even]) {
        const [along, weights] = [multiply(dy, normal), multiply(even, gain)];
        const dCentred = subtract(multiply(dy, gain), multiply(normal, rowSums(along, weights)));
        return [multiply(subtract(dCentred, rowSums(dy, weights)), scale), columnSums(along), columnSums(dy)];
      },
    };
  });
}

/** Adds each row of `x` to the row that its id names, in a table of `count` rows. */
function sumByRow(x: tf.Tensor, ids: tf.Tensor, count: number): tf.Tensor {
  if (!hasKernels()) return tf.scatterND(tf.expandDims(ids, 1), x, [count, ...x.shape.slice(1)]);
  return kernel('UnsortedSegmentSum', [x, ids, tf.scalar(count, 'int32')], { Tindices: 'int32' });
}

export { crossEntropy } from './plain';

/** The rows of `table` that `ids` (int32, flat) name. */
export function lookUp(table: tf.Tensor, ids: tf.Tensor): tf.Tensor {
  return withGradient([table], () => ({
    value: tf.gather(table, ids),
    saved: [ids],
    gradient: (dy, [ids]) => [sumByRow(dy, ids, table.shape[0])],
  }));
}

/**
 * −log softmax(x · weightᵀ + bias)[label] for each row. The logits' gradient is (softmax − one-hot) · dy; its terms
 * go through the layer apart, so that this, the largest matrix of a step, is never made. A loss above 85 reads as 85.
 */
export function denseCrossEntropy(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor, ids: tf.Tensor): tf.Tensor {
  if (!hasKernels()) return plain.crossEntropy(plain.dense(x, weight, bias), ids);
  const count = bias.size;
  return withGradient([x, weight, bias], () => {
    const shares = kernel('Softmax', [kernel('BiasAdd', [product(x, weight, false, true), bias])]);
    const places = tf.add(tf.range(0, ids.size * count, count, 'int32'), ids);
    return {
      value: tf.neg(logOf(tf.gather(tf.reshape(shares, [-1]), places))),
      saved: [x, weight, shares, ids],
      gradient(dy, [x, weight, shares, ids]) {
        const column = tf.expandDims(dy, 1);
        const scaled = tf.mul(x, column);
        return [
          tf.mul(tf.sub(product(shares, weight), tf.gather(weight, ids)), column),
          tf.sub(product(shares, scaled, true), sumByRow(scaled, ids, count)),
          tf.sub(tf.reshape(product(tf.expandDims(dy, 0), shares), [count]), sumByRow(dy, ids, count)),
        ];
      },
    };
  });
}

export function logSoftmax(logits: tf.Tensor): tf.Tensor {
  if (!hasKernels()) return tf.logSoftmax(logits);
  return withGradient([logits], () => {
    const value = kernel('LogSoftmax', [logits]);
    return {
      value,
      saved: [value],
      gradient: (dy, [value]) => [tf.sub(dy, tf.mul(tf.exp(value), tf.sum(dy, -1, true)))],
    };
  });
}

const CHUNK = 32;

/**
 * The `k` largest values of each row, and their places. TensorFlow's kernel is slow on long rows, and those values can
 * only be in the `k` chunks with the largest maxima, so it is run on the maxima and then on those chunks.
 */
export function topK(x: tf.Tensor, k: number): { values: tf.Tensor; indices: tf.Tensor } {
  const [rows, length] = x.shape as number[];
  const count = Math.ceil(length / CHUNK);
  if (!hasKernels() || count < 2 * k) return tf.topk(x, k);
  const whole = length % CHUNK === 0 ? x : tf.concat([x, tf.fill([rows, count * CHUNK - length], -Infinity)], 1);
  const chunks = tf.reshape(whole, [rows, count, CHUNK]);
  const best = tf.topk(tf.max(chunks, 2), k).indices; // [row, k]
  const { values, indices } = tf.topk(tf.reshape(tf.gather(chunks, best, 1, 1), [rows, k * CHUNK]), k);
  const size = tf.scalar(CHUNK, 'int32');
  const starts = tf.mul(tf.gather(best, tf.floorDiv(indices, size), 1, 1), size);
  return { values, indices: tf.add(starts, tf.mod(indices, size)) };
}

/** The logarithm of probabilities, kept finite, like its gradient, where they are 0. */
export function logOf(probabilities: tf.Tensor): tf.Tensor {
  return tf.log(tf.add(probabilities, Math.exp(-85)));
}
