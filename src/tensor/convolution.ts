/** Convolutions of frozen networks, on maps of [batch, height, width, channels]. They have no gradient. */
import * as tf from '@tensorflow/tfjs';
import { hasKernels, kernel } from './kernels';

export type Convolution = {
  /** [y, x, in, out], with an odd side. */
  filter: tf.Tensor;
  bias: tf.Tensor;
};

/** One convolution that equals `filter`, [out, y, x, in], followed by a frozen batch norm. */
export function foldBatchNorm(
  filter: tf.Tensor,
  { gain, bias, mean, variance }: Record<'gain' | 'bias' | 'mean' | 'variance', tf.Tensor>,
): Convolution {
  return tf.tidy(() => {
    const scale = tf.mul(gain, tf.rsqrt(tf.add(variance, 1e-5)));
    return { filter: tf.mul(tf.transpose(filter, [1, 2, 3, 0]), scale), bias: tf.sub(bias, tf.mul(mean, scale)) };
  });
}

/** Pads each edge by half the filter, as PyTorch models do. At stride 2, TensorFlow's "same" pads otherwise. */
export function convolve(x: tf.Tensor, { filter, bias }: Convolution, stride = 1): tf.Tensor {
  const edge: [number, number] = [filter.shape[0] >> 1, filter.shape[0] >> 1];
  const sums = tf.conv2d(x as tf.Tensor4D, filter as tf.Tensor4D, stride, [[0, 0], edge, edge, [0, 0]]);
  const result = hasKernels() ? kernel('BiasAdd', [sums, bias]) : tf.add(sums, bias);
  sums.dispose();
  return result;
}
