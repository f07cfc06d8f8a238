/** The textbook formula of each operation in `ops.ts`: what it is tested against, and what runs on WebAssembly. */
import * as tf from '@tensorflow/tfjs';
import { withGradient } from './kernels';

/** Of the last two axes. */
const transposed = (x: tf.Tensor): tf.Tensor => tf.transpose(x, x.rank === 2 ? [1, 0] : [0, 1, 3, 2]);

/** `tf.matMul`, with a gradient that uses none of its transpose flags: on WebAssembly they are 15 to 60 times slower. */
function product(a: tf.Tensor, b: tf.Tensor): tf.Tensor {
  return withGradient([a, b], () => ({
    value: tf.matMul(a, b),
    saved: [a, b],
    gradient: (dy, [a, b]) => [tf.matMul(dy, transposed(b)), tf.matMul(transposed(a), dy)],
  }));
}

export function dense(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  return tf.add(product(x, transposed(weight)), bias);
}

export function layerNorm(x: tf.Tensor, gain: tf.Tensor, bias: tf.Tensor, epsilon: number): tf.Tensor {
  const centred = tf.sub(x, tf.mean(x, -1, true));
  const variance = tf.mean(tf.square(centred), -1, true);
  return tf.add(tf.mul(tf.mul(centred, tf.rsqrt(tf.add(variance, epsilon))), gain), bias);
}

export function crossEntropy(logits: tf.Tensor, labels: tf.Tensor): tf.Tensor {
  const chosen = tf.cast(tf.oneHot(labels, logits.shape[1] as number), 'float32');
  return tf.neg(tf.sum(tf.mul(tf.logSoftmax(logits), chosen), -1));
}

export function attentionWeights(query: tf.Tensor, key: tf.Tensor, bias?: tf.Tensor): tf.Tensor {
  const scores = tf.div(product(query, transposed(key)), Math.sqrt(query.shape[3] as number));
  return tf.softmax(bias ? tf.add(scores, bias) : scores);
}

export function attend(query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, bias?: tf.Tensor): tf.Tensor {
  return product(attentionWeights(query, key, bias), value);
}
