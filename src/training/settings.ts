export interface TrainingSettings {
  optimizer: 'adamw' | 'sgd';
  rate: number;
  warmupSteps: number;
  /** SGD multiplies its rate by `decay` every `decaySteps`. AdamW's rate falls in a straight line to 0. */
  decay: number;
  decaySteps: number;
  /** AdamW only. */
  weightDecay: number;
  /** The largest norm of a step's gradient. */
  clip: number;
  dropout: number;
  /** A step adds up the gradients of `accumulate` batches of `batchSize` examples. */
  batchSize: number;
  accumulate: number;
  /** The length of the run: `steps` if given, else `epochs` passes over the examples. */
  epochs: number;
  steps?: number;
  /** How many times in the run dev CIDEr is measured, and after how many of them without a gain the run stops. */
  evaluations: number;
  patience: number;
  /** The size of the fixed dev sample on which it is measured. */
  devSample: number;
  /** With copying: the share of examples whose guide is replaced, in the caption too, by a made-up word. */
  madeUpGuides: number;
  /** The share of examples that lose their guide, so that the model can also caption without one. */
  unguided: number;
  /** Of an example's guides, one that n examples share is drawn with the weight n ^ guideSkew: above 0, H(T) falls. */
  guideSkew: number;
  seed: number;
}

export const DEFAULT_TRAINING: TrainingSettings = {
  optimizer: 'adamw',
  rate: 2e-3,
  warmupSteps: 200,
  decay: 0.95,
  decaySteps: 50_000,
  weightDecay: 0.05,
  clip: 10,
  dropout: 0.1,
  batchSize: 64,
  accumulate: 1,
  epochs: 6,
  evaluations: 6,
  patience: 4,
  devSample: 1000,
  madeUpGuides: 0.05,
  unguided: 0,
  guideSkew: 0,
  seed: 1,
};

export function totalSteps({ steps, epochs, batchSize, accumulate }: TrainingSettings, examples: number): number {
  return steps ?? Math.ceil((epochs * examples) / (batchSize * accumulate));
}
