/** Runs a function of tensors as one TensorFlow graph, in place of a call from JavaScript for each of its kernels. */
import * as tf from '@tensorflow/tfjs';
import { messageOf } from '../io/errors';
import { type Graph, graphOf, type Precision, runGraph, startGraph } from './graph';
import { hasKernels, native } from './kernels';
import { inputIds, record, type Recording, recordingNow, runEagerly } from './recording';

export type { Precision };

export interface TraceOptions {
  /** What a message calls the function. */
  name: string;
  /**
   * Whether all that the function reads, beyond its arguments, stays the same. Its JavaScript then runs once for each
   * set of shapes. Else it runs on every call, so that no value is ever stale, and only the kernels are left to the graph.
   */
  pure?: boolean;
  precision?: Precision;
  /** So many calls run eagerly first, since a few would not repay the second that a graph takes to load. */
  eagerCalls?: number;
}

export interface Traced<Args extends unknown[]> {
  (...args: Args): tf.Tensor[];
  /** The same call, while JavaScript goes on. The arguments may be disposed at once. */
  start(...args: Args): Promise<tf.Tensor[]>;
  dispose(): void;
}

/** A function that needs more graphs than this takes another path on most calls. */
const MAX_GRAPHS = 12;

let enabled = process.env.GUIDED_CAPTIONING_TRACE !== 'off';
const told = new Set<string>();
const pureFunctions = new WeakSet<object>();

/** Off, every operation runs when it is called, so that a debugger can step through a loss. */
export function setTracing(on: boolean): void {
  enabled = on;
}

/** Vouches that the function reads only its arguments and its model's weights. */
export function pure<Fn extends object>(fn: Fn): Fn {
  pureFunctions.add(fn);
  return fn;
}

export const isPure = (fn: object): boolean => pureFunctions.has(fn);

function tellOnce(message: string): void {
  if (!told.has(message)) console.warn(message);
  told.add(message);
}

/** The tensors among the arguments, and a key made of their shapes, of which share their values, and of all else there. */
function describe(args: unknown[]): { key: string; tensors: tf.Tensor[] } {
  const [places, tensors] = [new Map<object, number>(), [] as tf.Tensor[]];
  const key = JSON.stringify(args, (_, value: unknown) => {
    if (!(value instanceof tf.Tensor)) return value;
    if (!places.has(value.dataId)) places.set(value.dataId, tensors.push(value) - 1);
    return `${places.get(value.dataId)}${value.dtype}${value.shape}`;
  });
  return { key, tensors };
}

/** The same function. Its arguments are tensors, or plain objects and lists that hold them. */
export function trace<Args extends unknown[]>(fn: (...args: Args) => tf.Tensor[], options: TraceOptions): Traced<Args> {
  const { name, pure = false, precision = 'float32' } = options;
  const plans = new Map<string, Pick<Recording, 'inputs' | 'release'> & { graph: Graph }>();
  const graphs = new Map<string, Graph>();
  let { eagerCalls = 0 } = options;
  const giveUp = (reason: string): void => {
    eagerCalls = Infinity;
    const rounding = precision === 'float32' ? '' : ' and in float32';
    tellOnce(`${name} runs one operation at a time${rounding}, which is slower, because ${reason}.`);
  };

  function traced(...args: Args): tf.Tensor[] {
    if (eagerCalls <= 0 && enabled && !hasKernels()) giveUp('WebAssembly has no graphs');
    if (eagerCalls-- > 0 || !enabled || recordingNow()) return tf.tidy(() => fn(...args));
    const { key, tensors } = describe(args);
    const plan = plans.get(key);
    if (plan) return runGraph(plan.graph, inputIds(plan, tensors)).map((each) => native().createOutputTensor(each));

    const { recording, results, wanted, fill, obstacle } = record(() => fn(...args), tensors);
    const { inputs, release } = recording;
    try {
      if (obstacle) return (giveUp(obstacle), results);
      const made = graphOf(recording, wanted, { precision, fixScalars: pure });
      const graph = graphs.get(made.text + made.outputNames) ?? made;
      graphs.set(made.text + made.outputNames, graph);
      if (graphs.size > MAX_GRAPHS && !pure) giveUp('its operations change from call to call');
      try {
        fill(runGraph(graph, inputIds(recording, tensors)));
        if (pure && wanted.length === results.length) plans.set(key, { graph, inputs, release });
      } catch (error) {
        fill(runEagerly(recording, tensors, wanted)); // This throws too if the fault is the function's own.
        giveUp(`TensorFlow refused its graph (${messageOf(error).split('\n')[0]})`);
      }
      return results;
    } catch (error) {
      tf.dispose(results);
      throw error;
    } finally {
      if (!plans.has(key)) release();
    }
  }
  async function start(...args: Args): Promise<tf.Tensor[]> {
    const { key, tensors } = describe(args);
    const plan = enabled ? plans.get(key) : undefined;
    if (!plan) return traced(...args);
    return (await startGraph(plan.graph, inputIds(plan, tensors))).map((each) => native().createOutputTensor(each));
  }
  const dispose = (): void => {
    for (const { release } of plans.values()) release();
    plans.clear();
  };
  return Object.assign(traced, { start, dispose });
}
