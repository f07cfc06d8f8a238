/** Operations for a network whose own weights are not trained: they neither compute nor keep anything for those. */
import * as tf from '@tensorflow/tfjs';
import { withGradient } from './kernels';
import { product } from './ops';

/** x · weightᵀ. Only a weight that is a variable gets a gradient. */
export function project(x: tf.Tensor, weight: tf.Tensor): tf.Tensor {
  const inputs = weight instanceof tf.Variable ? [x, weight] : [x];
  return withGradient(inputs, () => ({
    value: product(x, weight, false, true),
    saved: inputs.length > 1 ? [x] : [],
    gradient: (dy, saved) => [product(dy, weight, false, false), ...saved.map((x) => product(dy, x, true, false))],
  }));
}

/** x / √mean(x²) · gain (Zhang and Sennrich 2019). */
export function rmsNorm(x: tf.Tensor, gain: tf.Tensor, epsilon: number): tf.Tensor {
  return withGradient([x], () => {
    const scale = tf.rsqrt(tf.add(tf.mean(tf.square(x), 1, true), epsilon));
    const normal = tf.mul(x, scale);
    return {
      value: tf.mul(normal, gain),
      saved: [normal, scale],
      gradient(dy, [normal, scale]) {
        const dNormal = tf.mul(dy, gain);
        return [tf.mul(tf.sub(dNormal, tf.mul(normal, tf.mean(tf.mul(dNormal, normal), 1, true))), scale)];
      },
    };
  });
}

/** Like `tf.tidy`, for a result that training treats as a constant. */
export function withoutGradient(work: () => tf.Tensor): tf.Tensor {
  return withGradient([], () => ({ value: work(), gradient: () => [] }));
}
