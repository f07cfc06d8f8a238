/** The operations that all networks share. Activations are matrices: [rows, width], a row for each token. */
import * as tf from '@tensorflow/tfjs';
import { FLOAT, hasKernels, INT32, kernel, kernels, withGradient } from './kernels';
import * as plain from './plain';

function product(a: tf.Tensor, b: tf.Tensor, transposeA = false, transposeB = false): tf.Tensor {
  return kernel('MatMul', [a, b], { transpose_a: transposeA, transpose_b: transposeB });
}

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

/** `dense` on an input that is data, whose gradient is therefore never computed. */
export function denseOnData(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  if (!hasKernels()) return plain.dense(x, weight, bias);
  return withGradient([weight, bias], () => ({
    value: kernel('BiasAdd', [product(x, weight, false, true), bias]),
    saved: [x],
    gradient: (dy, [x]) => [product(dy, x, true), columnSums(dy)],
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

/** Layer normalization (Ba et al. 2016). The batch-norm kernel does it in one pass, taking each row as a channel. */
export function layerNorm(x: tf.Tensor, gain: tf.Tensor, bias: tf.Tensor, epsilon = 1e-5): tf.Tensor {
  if (!hasKernels()) return plain.layerNorm(x, gain, bias, epsilon);
  const [rows, width] = x.shape as [number, number];
  const asChannels = (matrix: tf.Tensor): tf.Tensor => tf.reshape(matrix, [1, rows, 1, width]);
  const settings = { T: FLOAT, U: FLOAT, epsilon: { float: epsilon }, data_format: 'NCHW', is_training: true };
  return withGradient([x, gain, bias], () => {
    const [input, ones, empty] = [asChannels(x), tf.ones([rows]), tf.zeros([0])];
    const outputs = kernels('FusedBatchNormV3', [input, ones, tf.zeros([rows]), empty, empty], settings, 6);
    const normal = tf.reshape(outputs[0], x.shape);
    return {
      value: kernel('BiasAdd', [tf.mul(normal, gain), bias]),
      saved: [input, ones, normal, gain, ...outputs.slice(3)],
      gradient: (dy, [input, ones, normal, gain, ...moments]) => {
        const [dx] = kernels(
          'FusedBatchNormGradV3',
          [asChannels(tf.mul(dy, gain)), input, ones, ...moments],
          settings,
          5,
        );
        return [tf.reshape(dx, [rows, width]), columnSums(tf.mul(dy, normal)), columnSums(dy)];
      },
    };
  });
}

/** The rows of `table` that `ids` (int32, flat) name. */
export function lookUp(table: tf.Tensor, ids: tf.Tensor): tf.Tensor {
  return withGradient([table], () => ({
    value: tf.gather(table, ids),
    saved: [ids],
    gradient: (dy, [ids]) => [
      hasKernels()
        ? kernel('UnsortedSegmentSum', [dy, ids, tf.scalar(table.shape[0], 'int32')], { Tindices: INT32 })
        : tf.scatterND(tf.expandDims(ids, 1), dy, table.shape),
    ],
  }));
}

/** −log softmax(logits)[label] for each row. */
export function crossEntropy(logits: tf.Tensor, labels: tf.Tensor): tf.Tensor {
  if (!hasKernels()) return plain.crossEntropy(logits, labels);
  return withGradient([logits], () => {
    const settings = { T: FLOAT, Tlabels: INT32 };
    const [value, slope] = kernels('SparseSoftmaxCrossEntropyWithLogits', [logits, labels], settings, 2);
    return { value, saved: [slope], gradient: (dy, [slope]) => [tf.mul(slope, tf.expandDims(dy, 1))] };
  });
}

/** For decoding only: the kernel has no gradient. */
export function logSoftmax(logits: tf.Tensor): tf.Tensor {
  return hasKernels() ? kernel('LogSoftmax', [logits]) : tf.logSoftmax(logits);
}
