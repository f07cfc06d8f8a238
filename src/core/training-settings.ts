import { is } from '../io/arguments';
import type { Precision } from '../tensor/trace';

export interface TrainingSettings {
  optimizer: 'adamw' | 'sgd';
  rate: number;
  /** By default a tenth of the run, and at most 200. */
  warmupSteps: number;
  /** SGD multiplies its rate by `decay` every `decaySteps`. AdamW's rate falls in a straight line to 0. */
  decay: number;
  decaySteps: number;
  /** AdamW only. It spares biases and the gains of norms. */
  weightDecay: number;
  /** The largest norm of a step's gradient. */
  clip: number;
  dropout: number;
  /** The share of an input's regions that are blanked, anew for each example. An input with one region keeps it. */
  regionDropout: number;
  /** A step adds up the gradients of `accumulate` batches of `batchSize` examples. */
  batchSize: number;
  accumulate: number;
  /** The length of the run: `steps` if given, else `epochs` passes over the examples. */
  epochs: number;
  steps: number;
  /** How many times in the run dev CIDEr is measured, and after how many of them without a gain the run stops. */
  evaluations: number;
  patience: number;
  /** The size of the fixed dev sample on which it is measured. */
  devSample: number;
  /** With copying: the share of examples whose guide is replaced, in the caption too, by a made-up word. */
  madeUpGuides: number;
  /** The share of examples that lose their guide, so that the model can also caption without one. */
  unguided: number;
  /** Of matrix products. Weights are always float32. */
  precision: Precision;
  seed: number;
}

const DEFAULTS: Omit<TrainingSettings, 'steps' | 'warmupSteps'> = {
  optimizer: 'adamw',
  rate: 2e-3,
  decay: 0.95,
  decaySteps: 50_000,
  weightDecay: 0.05,
  clip: 10,
  dropout: 0.1,
  regionDropout: 0,
  batchSize: 64,
  accumulate: 1,
  epochs: 6,
  evaluations: 6,
  patience: 4,
  devSample: 1000,
  madeUpGuides: 0.05,
  unguided: 0,
  precision: 'float32',
  seed: 1,
};

export const TRAINING_RULES = {
  optimizer: is.oneOf(['adamw', 'sgd']),
  precision: is.oneOf(['float32', 'bfloat16']),
  ...{ rate: is.positive, warmupSteps: is.whole, decay: is.share, decaySteps: is.count, clip: is.positive },
  ...{ weightDecay: is.share, dropout: is.share, regionDropout: is.share, madeUpGuides: is.share, unguided: is.share },
  ...{ batchSize: is.count, accumulate: is.count, epochs: is.positive, steps: is.count, seed: is.number },
  ...{ evaluations: is.count, patience: is.count, devSample: is.count },
};

/** All the settings of a run on so many examples. A mix takes as many steps as its first corpus would alone. */
export function trainingSettings(given: Partial<TrainingSettings>, examples: number): TrainingSettings {
  const own = Object.entries(given).filter(([key, value]) => key in TRAINING_RULES && value !== undefined);
  const settings = { ...DEFAULTS, ...Object.fromEntries(own) };
  const steps = given.steps ?? Math.ceil((settings.epochs * examples) / (settings.batchSize * settings.accumulate));
  return { ...settings, steps, warmupSteps: given.warmupSteps ?? Math.min(200, Math.ceil(steps / 10)) };
}
