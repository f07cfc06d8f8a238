/** Direct calls to TensorFlow's kernels. They bypass the gradient tape, so each use sits inside `withGradient`. */
import * as tf from '@tensorflow/tfjs';

export interface Attribute {
  name: string;
  /** One of the binding's `TF_ATTR_…`. */
  type: number;
  value: unknown;
}

/** A tensor as the binding knows it. `dtype` is TensorFlow's number for the type. */
export interface Handle {
  id: number;
  shape: number[];
  dtype: number;
}

/** The parts of @tensorflow/tfjs-node-gpu's backend that this folder uses. */
export interface NativeBackend {
  binding: Record<`TF_${string}`, number> & {
    createTensor(shape: number[], dtype: number, values: ArrayLike<number>): number;
    deleteTensor(id: number): void;
    executeOp(name: string, attributes: Attribute[], inputs: number[], outputs: number): Handle[];
    loadSavedModel(folder: string, tags: string): number;
    runSavedModel(id: number, inputs: number[], inputNames: string, outputNames: string): Handle[];
    /** Our two additions, which the package's own binding lacks. */
    readTensor?(id: number, into: Float32Array): void;
    startSavedModel?(id: number, inputs: number[], inputNames: string, outputNames: string): Promise<Handle[]>;
    deleteSavedModel(id: number): void;
  };
  isUsingGpuDevice: boolean;
  tensorMap: Pick<Map<object, Handle>, 'get' | 'has'>;
  getDTypeInteger(dtype: tf.DataType): number;
  getInputTensorIds(tensors: tf.TensorInfo[]): number[];
  createOutputTensor(handle: Handle): tf.Tensor;
  executeSingleOutput(name: string, attributes: Attribute[], inputs: tf.TensorInfo[]): tf.Tensor;
  executeMultipleOutputs(name: string, attributes: Attribute[], inputs: tf.TensorInfo[], outputs: number): tf.Tensor[];
  readSync(dataId: object): unknown;
}

export const native = (): NativeBackend => tf.backend() as unknown as NativeBackend;

/** False on WebAssembly, where every operation falls back to its plain formula. */
export function hasKernels(): boolean {
  return tf.getBackend() === 'tensorflow';
}

/** A flag, or an element type. */
type Attributes = Record<string, boolean | tf.DataType>;

export const typeNumber = (dtype: tf.DataType): number => native().getDTypeInteger(dtype);

export function attributesOf(attributes: Attributes): Attribute[] {
  const { binding } = native();
  return Object.entries(attributes).map(([name, value]) =>
    typeof value === 'boolean'
      ? { name, type: binding.TF_ATTR_BOOL, value }
      : { name, type: binding.TF_ATTR_TYPE, value: typeNumber(value) },
  );
}

/** A kernel with one output, of its first input's type. */
export function kernel(name: string, inputs: tf.Tensor[], attributes: Attributes = {}): tf.Tensor {
  return native().executeSingleOutput(name, attributesOf({ T: inputs[0].dtype, ...attributes }), inputs);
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
