/**
 * Lists the kernels that a function calls, without running them: each gives a hollow tensor, which has a shape and no
 * values yet. So a recording needs no memory for activations.
 */
import * as tf from '@tensorflow/tfjs';
import { type Attribute, attributesOf, type Handle, native, typeNumber } from './kernels';

/** Its outputs are named `n<place>:<output>`, and the recording's inputs `in<place>:0`. */
export interface Operation {
  name: string;
  attributes: Attribute[];
  inputs: string[];
  outputs: number;
}

/** An argument by its place; else a tensor that the function made or closed over, with its value if that is one number. */
export type Input = { dtype: number } & ({ argument: number } | { id: number; scalar?: number });

export interface Recording {
  operations: Operation[];
  inputs: Input[];
  /** Frees the recording's hold on its inputs. */
  release(): void;
}

/** How many values such kernels give, or which, does not follow from the shapes of their inputs. */
const UNPREDICTABLE = /^(Where|Unique|NonMax|Sparse|String|Decode|Bincount|Multinomial|Random)/;
const HOLLOW = -1;
/** The largest rank is 6, so a shape or a list of paddings has at most this many numbers. */
const SHAPE_LENGTH = 12;
const MAX_REMEMBERED = 100_000;

const knownOutputs = new Map<string, Handle[]>();
const shapeIds = new Map<string, number>();

/** Shapes, axes and permutations recur in every recording, so each is made once. */
function shapeId(shape: number[], values: ArrayLike<number>): number {
  const { binding } = native();
  const key = `${shape}:${values}`;
  if (!shapeIds.has(key)) shapeIds.set(key, binding.createTensor(shape, binding.TF_INT32, Int32Array.from(values)));
  return shapeIds.get(key) as number;
}

/** What a kernel is given: a hollow tensor has no id, and one that may be a shape has its values. */
type Operand = Pick<tf.TensorInfo, 'shape' | 'dtype'> & { name: string; id?: number; values?: ArrayLike<number> };

/** Found by running the kernel once, with zeros in place of hollow tensors. */
function outputsOf({ name, attributes, outputs }: Operation, operands: Operand[]): Handle[] {
  const { binding } = native();
  const described = operands.map(({ dtype, shape, values = '' }) => `${dtype}[${shape}]${values}`);
  const key = `${name} ${attributes.map(({ value }) => value).join(' ')} ${described.join(' ')}`;
  if (knownOutputs.has(key)) return knownOutputs.get(key) as Handle[];
  const made: number[] = [];
  const zeros = ({ shape, dtype }: Operand): number => {
    const zero = binding.createTensor([], typeNumber(dtype), tf.util.makeZerosTypedArray(1, dtype) as tf.TypedArray);
    made.push(zero, binding.executeOp('Fill', [], [shapeId([shape.length], shape), zero], 1)[0].id);
    return made[made.length - 1];
  };
  try {
    const ids = operands.map((operand) => operand.id ?? zeros(operand));
    const results = binding.executeOp(name, attributes, ids, outputs);
    made.push(...results.map(({ id }) => id));
    if (knownOutputs.size > MAX_REMEMBERED) knownOutputs.clear();
    knownOutputs.set(key, results);
    return results;
  } finally {
    for (const id of made) binding.deleteTensor(id);
  }
}

export function inputIds({ inputs }: Pick<Recording, 'inputs'>, args: tf.Tensor[]): number[] {
  const ids = native().getInputTensorIds(args);
  return inputs.map((input) => ('argument' in input ? ids[input.argument] : input.id));
}

/** Runs the kernels one by one, and gives the outputs that are `wanted`. */
export function runEagerly(recording: Recording, args: tf.Tensor[], wanted: string[]): Pick<Handle, 'id'>[] {
  const { binding } = native();
  const given = new Map(inputIds(recording, args).map((id, place) => [`in${place}:0`, id]));
  const made = new Map<string, number>();
  try {
    recording.operations.forEach(({ name, attributes, inputs, outputs }, place) => {
      const ids = inputs.map((input) => (made.get(input) ?? given.get(input)) as number);
      binding.executeOp(name, attributes, ids, outputs).forEach(({ id }, at) => made.set(`n${place}:${at}`, id));
    });
    return wanted.map((name) => binding.executeOp('Identity', [], [made.get(name) as number], 1)[0]);
  } finally {
    for (const id of made.values()) binding.deleteTensor(id);
  }
}

export interface Recorded {
  recording: Recording;
  results: tf.Tensor[];
  /** The names of the hollow tensors that are alive: the results, then any that the function kept. */
  wanted: string[];
  /** Gives those tensors their values. */
  fill(handles: Pick<Handle, 'id'>[]): void;
  /** Why the function could not be recorded to its end. It then went on eagerly, and nothing is hollow. */
  obstacle?: string;
}

let isRecording = false;
export const recordingNow = (): boolean => isRecording;

export function record(work: () => tf.Tensor[], args: tf.Tensor[]): Recorded {
  const backend = native();
  const { binding, tensorMap } = backend;
  const stock = Object.getPrototypeOf(backend) as typeof backend;
  const held: number[] = [];
  const recording: Recording = {
    operations: [],
    inputs: args.map(({ dtype }, argument) => ({ argument, dtype: typeNumber(dtype) })),
    release: () => held.splice(0).forEach((id) => binding.deleteTensor(id)),
  };
  /** What depends on the arguments. All else is computed on the spot, and becomes an input. */
  const names = new Map<object, string>(args.map(({ dataId }, place) => [dataId, `in${place}:0`]));
  const hollow: object[] = [];
  let obstacle: string | undefined;

  const alive = (first: object[] = []): Pick<Recorded, 'wanted' | 'fill'> => {
    const dataIds = [...new Set([...first, ...hollow.filter((dataId) => tensorMap.has(dataId))])];
    return {
      wanted: dataIds.map((dataId) => names.get(dataId) as string),
      fill: (handles) => dataIds.forEach((dataId, place) => (tensorMap.get(dataId)!.id = handles[place].id)),
    };
  };
  const stop = (): void => {
    isRecording = false;
    for (const method of ['executeSingleOutput', 'executeMultipleOutputs', 'readSync'])
      Reflect.deleteProperty(backend, method);
  };
  const goOnEagerly = (reason: string): void => {
    stop();
    obstacle = reason;
    const { wanted, fill } = alive();
    fill(runEagerly(recording, args, wanted));
  };
  const operandOf = (tensor: tf.TensorInfo): Operand => {
    const { dataId, shape, dtype } = tensor;
    if (names.has(dataId)) return { shape, dtype, name: names.get(dataId) as string };
    const mayBeShape = dtype === 'int32' && tf.util.sizeFromShape(shape) <= SHAPE_LENGTH;
    const isNumber = shape.length === 0 && dtype !== 'bool';
    const values = mayBeShape || isNumber ? (stock.readSync.call(backend, dataId) as tf.TypedArray) : [];
    const hold = (): number => binding.executeOp('Identity', [], backend.getInputTensorIds([tensor]), 1)[0].id;
    const id = mayBeShape && shapeIds.size < MAX_REMEMBERED ? shapeId(shape, values) : held[held.push(hold()) - 1];
    const place = recording.inputs.push({ id, dtype: typeNumber(dtype), scalar: isNumber ? values[0] : undefined }) - 1;
    return { shape, dtype, id, name: `in${place}:0`, values: mayBeShape ? values : undefined };
  };
  const execute: typeof backend.executeMultipleOutputs = (name, attributes, tensors, outputs) => {
    const run = (): tf.Tensor[] => stock.executeMultipleOutputs.call(backend, name, attributes, tensors, outputs);
    if (name !== 'Identity' && !tensors.some(({ dataId }) => names.has(dataId))) return run();
    let operation: Operation, handles: Handle[];
    try {
      if (UNPREDICTABLE.test(name)) throw new Error('unpredictable');
      const operands = tensors.map(operandOf);
      operation = { name, attributes, inputs: operands.map(({ name }) => name), outputs };
      handles = outputsOf(operation, operands);
    } catch {
      goOnEagerly(`it calls ${name}, whose result depends on values`);
      return run(); // If the call itself is wrong, this throws TensorFlow's own error.
    }
    const place = recording.operations.push(operation) - 1;
    return handles.map((handle, output) => {
      const tensor = backend.createOutputTensor({ ...handle, id: HOLLOW });
      names.set(tensor.dataId, `n${place}:${output}`);
      hollow.push(tensor.dataId);
      return tensor;
    });
  };

  isRecording = true;
  backend.executeMultipleOutputs = execute;
  backend.executeSingleOutput = (name, attributes, tensors) => execute(name, attributes, tensors, 1)[0];
  backend.readSync = (dataId) => {
    if (names.has(dataId)) goOnEagerly("it reads a tensor's values half way");
    return stock.readSync.call(backend, dataId);
  };
  try {
    const results = tf.tidy(() =>
      work().map((result) => backend.executeSingleOutput('Identity', attributesOf({ T: result.dtype }), [result])),
    );
    return { recording, results, obstacle, ...alive(results.map(({ dataId }) => dataId)) };
  } catch (error) {
    recording.release();
    throw error;
  } finally {
    stop();
  }
}
