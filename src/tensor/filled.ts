/** Large values on their way to and from tensors. A new array of megabytes each time makes V8 collect its whole heap. */
import * as tf from '@tensorflow/tfjs';
import { hasKernels, native, typeNumber } from './kernels';

let scratch = new Float32Array(0);

/** A tensor whose values `fill` writes. They pass through one buffer that is used again and again. */
export function filledTensor(shape: number[], fill: (values: Float32Array) => void): tf.Tensor {
  const size = tf.util.sizeFromShape(shape);
  if (scratch.length <= size) scratch = new Float32Array(size + 1);
  const values = scratch.subarray(1, size + 1); // TensorFlow copies values that are not aligned, and would share others.
  fill(values);
  if (!hasKernels()) return tf.tensor(values.slice(), shape);
  const dtype = typeNumber('float32');
  return native().createOutputTensor({ id: native().binding.createTensor(shape, dtype, values), shape, dtype });
}

/** Gives a function that reads a tensor of floats. What it returns holds until its next call. */
export function valueReader(): (tensor: tf.Tensor) => Promise<Float32Array> {
  let buffer = new Float32Array(0);
  return async (tensor) => {
    const read = hasKernels() && native().binding.readTensor;
    if (!read) return tensor.data<'float32'>();
    if (buffer.length < tensor.size) buffer = new Float32Array(tensor.size);
    read(native().getInputTensorIds([tensor])[0], buffer);
    return buffer.subarray(0, tensor.size);
  };
}
