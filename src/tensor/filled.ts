import * as tf from '@tensorflow/tfjs';
import { hasKernels, native, typeNumber } from './kernels';

let scratch = new Float32Array(0);

/**
 * A tensor whose values `fill` writes. They pass through one buffer that is used again and again, since a new array of
 * several megabytes for each batch would make V8 collect its whole heap every few steps.
 */
export function filledTensor(shape: number[], fill: (values: Float32Array) => void): tf.Tensor {
  const size = tf.util.sizeFromShape(shape);
  if (scratch.length <= size) scratch = new Float32Array(size + 1);
  const values = scratch.subarray(1, size + 1); // TensorFlow copies values that are not aligned, and would share others.
  fill(values);
  if (!hasKernels()) return tf.tensor(values.slice(), shape);
  const dtype = typeNumber('float32');
  return native().createOutputTensor({ id: native().binding.createTensor(shape, dtype, values), shape, dtype });
}
