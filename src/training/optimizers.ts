import * as tf from '@tensorflow/tfjs';
import { adam } from '../tensor/adam';
import type { TrainingSettings } from './settings';

export interface Optimizer {
  /** The weights after update number `step`, counted from 1. */
  update(weights: tf.Tensor, gradient: tf.Tensor, step: number): tf.Tensor;
  /** What a resumed run needs. */
  state(): Float32Array[];
  dispose(): void;
}

export function learningRate(
  { optimizer, rate, warmupSteps, decay, decaySteps }: TrainingSettings,
  step: number,
  steps: number,
): number {
  if (step < warmupSteps) return (rate * step) / warmupSteps;
  if (optimizer === 'sgd') return rate * decay ** Math.floor(step / decaySteps);
  return (rate * (steps + 1 - step)) / (steps + 1 - warmupSteps);
}

/** The paper's optimizer (section 5.1). */
function sgd(settings: TrainingSettings, steps: number): Optimizer {
  return {
    update: (weights, gradient, step) =>
      tf.tidy(() => tf.sub(weights, tf.mul(gradient, learningRate(settings, step, steps)))),
    state: () => [],
    dispose: () => undefined,
  };
}

/** Adam with decoupled weight decay (Loshchilov and Hutter 2019). */
function adamW(settings: TrainingSettings, steps: number, moments: Float32Array[]): Optimizer {
  const inner = adam(moments);
  return {
    update(weights, gradient, step) {
      const rate = learningRate(settings, step, steps);
      return tf.tidy(() => inner.update(tf.mul(weights, 1 - rate * settings.weightDecay), gradient, rate, step));
    },
    state: inner.moments,
    dispose: inner.dispose,
  };
}

/** For `size` weights and a run of `steps`; `state` resumes an earlier optimizer. */
export function createOptimizer(
  settings: TrainingSettings,
  size: number,
  steps: number,
  state?: Float32Array[],
): Optimizer {
  if (settings.optimizer === 'sgd') return sgd(settings, steps);
  return adamW(settings, steps, state ?? [new Float32Array(size), new Float32Array(size)]);
}
