import * as tf from '@tensorflow/tfjs';
import { type Random, seeded } from '../io/random';
import { withGradient } from './kernels';

const OFFSETS = 2 ** 16;
const ALIGNMENT = 16; // TensorFlow slices without copying at multiples of 64 bytes.

/**
 * Dropout whose masks are windows, at random offsets, on one long mask that is drawn once: drawing a number for every
 * activation would cost more than the layer that it follows.
 */
export class DropoutMasks {
  private long?: tf.Tensor;

  constructor(private readonly rate: number) {}

  /** Zeroes each value with probability `rate`, and scales the others to keep the mean. */
  apply(x: tf.Tensor, random: Random): tf.Tensor {
    if (this.rate === 0) return x;
    const offset = Math.floor(random() * OFFSETS) * ALIGNMENT;
    return withGradient([x], () => {
      const mask = tf.reshape(tf.slice(this.atLeast(x.size + OFFSETS * ALIGNMENT), offset, x.size), x.shape);
      return { value: tf.mul(x, mask), saved: [mask], gradient: (dy, [mask]) => [tf.mul(dy, mask)] };
    });
  }

  dispose(): void {
    this.long?.dispose();
  }

  /** A longer mask starts with the same values, so that a resumed run sees the masks that an unbroken one would. */
  private atLeast(size: number): tf.Tensor {
    if (this.long && this.long.size >= size) return this.long;
    const random = seeded('dropout');
    const values = new Float32Array(2 ** Math.ceil(Math.log2(size))).map(() =>
      random() < this.rate ? 0 : 1 / (1 - this.rate),
    );
    this.dispose();
    return (this.long = tf.keep(tf.tensor1d(values)));
  }
}
