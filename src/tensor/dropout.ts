import * as tf from '@tensorflow/tfjs';
import { type Random, seeded } from '../io/random';
import { hasKernels, kernel, withGradient } from './kernels';

const OFFSETS = 2 ** 16;
const ALIGNMENT = 16; // TensorFlow slices without copying at multiples of 64 bytes.
/** More than the layers of any model here. A model with more uses an offset twice in a step. */
const DRAWS = 256;

/**
 * Dropout whose masks are windows, at random offsets, on one long mask that is drawn once: drawing a number for every
 * activation would cost more than the layer that it follows.
 */
export class DropoutMasks {
  private long?: tf.Tensor;

  constructor(private readonly rate: number) {}

  /** The offsets for one batch. They are a tensor, so that a traced step gets fresh ones. */
  static draw(random: Random): tf.Tensor {
    return tf.tensor1d(Int32Array.from({ length: DRAWS }, () => Math.floor(random() * OFFSETS) * ALIGNMENT));
  }

  /** A function that zeroes each value with probability `rate`, and scales the others to keep the mean. */
  at(offsets: tf.Tensor): (x: tf.Tensor) => tf.Tensor {
    let calls = 0;
    if (this.rate === 0) return (x) => x;
    return (x) =>
      withGradient([x], () => {
        const [long, start] = [this.atLeast(x.size + OFFSETS * ALIGNMENT), tf.slice(offsets, calls++ % DRAWS, 1)];
        const window = hasKernels()
          ? kernel('Slice', [long, start, tf.tensor1d([x.size], 'int32')], { Index: 'int32' })
          : tf.slice(long, start.dataSync()[0], x.size);
        const mask = tf.reshape(window, x.shape);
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
    // The sum leaves the values with TensorFlow, where every recording shares them.
    return (this.long = tf.keep(tf.add(tf.tensor1d(values), 0)));
  }
}
