/** Direct calls to TensorFlow's kernels. They bypass the gradient tape, so each use sits inside `withGradient`. */
import * as tf from '@tensorflow/tfjs';

interface Attribute {
  name: string;
  type: number;
  value: unknown;
}

interface NativeBackend {
  binding: Record<string, number>;
  executeMultipleOutputs(name: string, attributes: Attribute[], inputs: tf.Tensor[], outputs: number): tf.Tensor[];
}

/** An attribute's TensorFlow type follows from its value. */
type Attributes = Record<string, boolean | string | { type: 'FLOAT' | 'INT32' } | { shape: number[] }>;

export const FLOAT = { type: 'FLOAT' } as const;
export const INT32 = { type: 'INT32' } as const;

/** False on WebAssembly, where every operation falls back to its plain formula. */
export function hasKernels(): boolean {
  return tf.getBackend() === 'tensorflow';
}

export function kernels(name: string, inputs: tf.Tensor[], attributes: Attributes, outputs: number): tf.Tensor[] {
  const backend = tf.backend() as unknown as NativeBackend;
  const { binding } = backend;
  const typed = Object.entries(attributes).map(([name, value]): Attribute => {
    if (typeof value === 'boolean') return { name, type: binding.TF_ATTR_BOOL, value };
    if (typeof value === 'string') return { name, type: binding.TF_ATTR_STRING, value };
    if ('shape' in value) return { name, type: binding.TF_ATTR_SHAPE, value: value.shape };
    return { name, type: binding.TF_ATTR_TYPE, value: binding[`TF_${value.type}`] };
  });
  return backend.executeMultipleOutputs(name, typed, inputs, outputs);
}

/** A kernel with one output, on float32. */
export function kernel(name: string, inputs: tf.Tensor[], attributes: Attributes = {}): tf.Tensor {
  return kernels(name, inputs, { T: FLOAT, ...attributes }, 1)[0];
}

export interface Differentiated {
  value: tf.Tensor;
  /** What `gradient` needs from the forward pass. */
  saved?: tf.Tensor[];
  /** The gradient for each input, in order. */
  gradient(dy: tf.Tensor, saved: tf.Tensor[]): tf.Tensor[];
}

/** Runs `forward` as one step of the tape, with the gradient that it states. */
export function withGradient(inputs: tf.Tensor[], forward: () => Differentiated): tf.Tensor {
  return tf.customGrad((...args) => {
    const { value, saved = [], gradient } = forward();
    (args[args.length - 1] as tf.GradSaveFunc)(saved);
    return { value, gradFunc: gradient };
  })(...inputs);
}
