/** How a gradient changes a weight: by the paper's SGD (section 5.1), or by AdamW. */
import * as tf from '@tensorflow/tfjs';
import type { TrainingSettings } from './training-settings';

const [BETA_1, BETA_2, EPSILON] = [0.9, 0.98, 1e-8];

export function learningRate(settings: TrainingSettings, step: number): number {
  const { optimizer, rate, warmupSteps, decay, decaySteps, steps } = settings;
  if (step < warmupSteps) return (rate * step) / warmupSteps;
  if (optimizer === 'sgd') return rate * decay ** Math.floor(step / decaySteps);
  return (rate * (steps + 1 - step)) / (steps + 1 - warmupSteps);
}

export interface Optimizer {
  /** How many running values it keeps for each value of a weight. */
  moments: number;
  /** The numbers that `update` needs at this step, counted from 1. */
  schedule(settings: TrainingSettings, step: number): number[];
  /** A weight and its moments, after the step. */
  update(state: tf.Tensor[], gradient: tf.Tensor, scheduled: tf.Tensor[]): tf.Tensor[];
}

const sgd: Optimizer = {
  moments: 0,
  schedule: (settings, step) => [learningRate(settings, step)],
  update: ([weight], gradient, [rate]) => [tf.sub(weight, tf.mul(gradient, rate))],
};

/** Adam as at the end of Kingma and Ba's section 2 (2015), with decoupled weight decay (Loshchilov and Hutter 2019). */
const adamw: Optimizer = {
  moments: 2,
  schedule(settings, step) {
    const rate = learningRate(settings, step);
    return [(rate * Math.sqrt(1 - BETA_2 ** step)) / (1 - BETA_1 ** step), 1 - rate * settings.weightDecay];
  },
  update([weight, mean, square], gradient, [rate, kept]) {
    mean = tf.add(tf.mul(mean, BETA_1), tf.mul(gradient, 1 - BETA_1));
    square = tf.add(tf.mul(square, BETA_2), tf.mul(tf.square(gradient), 1 - BETA_2));
    const decayed = weight.rank > 1 ? tf.mul(weight, kept) : weight; // A vector is a bias, or a norm's gain.
    return [tf.sub(decayed, tf.mul(tf.div(mean, tf.add(tf.sqrt(square), EPSILON)), rate)), mean, square];
  },
};

export const OPTIMIZERS = { sgd, adamw };
