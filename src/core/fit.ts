/** The training loop: steps, the learning curve, the best weights by dev CIDEr (section 5.1), and early stopping. */
import * as tf from '@tensorflow/tfjs';
import { is, rule } from '../io/arguments';
import { UserError } from '../io/errors';
import { hasBfloat16 } from '../tensor/graph';
import { batches } from './batches';
import { withMadeUpGuide } from './copying';
import { evaluate } from './evaluate';
import { checkInputs, type Examples, type Mix, partsOf, provideInputs } from './examples';
import { logProbabilities } from './generate';
import type { Decoding, GenerateOptions } from './search-rules';
import type { Model } from './model';
import { learningRate } from './optimizers';
import { rememberPhotos, trainedOnWarning } from './trained-on';
import { type Objective, type StepResult, Trainer } from './trainer';
import { TRAINING_RULES, trainingSettings, type TrainingSettings } from './training-settings';

export interface CurvePoint {
  step: number;
  /** The objective per subtoken, and the gradient's norm, as means since the previous point. */
  loss: number;
  gradientNorm?: number;
  rate?: number;
  /** On the dev sample: nats per subtoken, and CIDEr. */
  devLoss?: number;
  devCider?: number;
}

export interface Progress extends CurvePoint {
  steps: number;
  secondsLeft: number;
  /** The point was reached in an earlier call. */
  earlier: boolean;
}

export interface FitOptions extends Partial<TrainingSettings> {
  /** The model ends with the weights that had the best CIDEr here; for a mix, the best mean over its splits. */
  dev?: Examples | Mix;
  /** How the dev captions are decoded. */
  decoding?: Decoding & Pick<GenerateOptions, 'adjust'>;
  /** In place of `model.loss`. */
  objective?: Objective;
  /** Weights whose names match stay as they are. */
  freeze?: RegExp;
  /** Called for each point of the curve. If it gives a promise, training waits for that. */
  onProgress?(progress: Progress): unknown;
  /** By default warnings go to standard error. */
  onWarning?(message: string): void;
  signal?: AbortSignal;
}

export interface History {
  curve: CurvePoint[];
  seconds: number;
}

/** Where a run stands, beside its model's weights. */
export interface RunState extends History {
  /** The steps since the last point. */
  pending: StepResult[];
  /** For each trained weight, the optimizer's moments. */
  moments: tf.Tensor[][];
}

/** Keeps a run's best weights, and perhaps its state, so that a later call can go on from there. */
export interface Keeper {
  /** Puts a saved run's weights into the model. `state` is that of a new run. */
  resume?(state: RunState): RunState;
  /** Offered the state after each step. It is `due` at an evaluation, and when the run is stopped. */
  save?(state: RunState, due: boolean): Promise<void>;
  keepBest(): void | Promise<void>;
  restoreBest(): void | Promise<void>;
  /** Where the best weights are, for a message. */
  place: string;
  dispose?(): void;
}

const CURVE_POINTS = 60;
const MAX_STEPS_PER_POINT = 500;
/** On fewer dev photos than this, CIDEr's n-gram weights are mostly noise; on one they are all 0. */
const FEW_PHOTOS = 5;
const RULES = {
  dev: is.object,
  decoding: is.object,
  objective: is.function,
  freeze: rule('a regular expression', (value) => Object.prototype.toString.call(value) === '[object RegExp]'),
  signal: is.object,
};
export const FIT_RULES = { ...TRAINING_RULES, ...RULES, onProgress: is.function, onWarning: is.function };

const mean = (values: number[]): number => values.reduce((a, b) => a + b) / values.length;

/** How many evaluations have followed the best one; −1 before the first. */
function evaluationsSinceBest(curve: CurvePoint[]): number {
  const scores = curve.flatMap(({ devCider }) => devCider ?? []);
  return scores.length === 0 ? -1 : scores.length - 1 - scores.lastIndexOf(Math.max(...scores));
}

function trainedWeights({ weights }: Model, freeze?: RegExp): tf.Variable[] {
  const trained = Object.entries(weights).filter(
    ([name, { trainable }]) => trainable && !(freeze && name.search(freeze) >= 0),
  );
  if (trained.length === 0) throw new UserError('fit has nothing to train: all of the weights are frozen.');
  if (freeze && !Object.keys(weights).some((name) => name.search(freeze) >= 0))
    throw new UserError(
      `fit: freeze is ${freeze}, and no weight's name matches. Object.keys(model.weights) lists them.`,
    );
  return trained.map(([, weight]) => weight);
}

/** Some examples lose their guide; and for a model that copies, some get a made-up one. */
function withGuidesVaried(model: Model, parts: Mix['parts'], { unguided, madeUpGuides }: TrainingSettings): Mix {
  const vary = (examples: Examples): Examples =>
    examples.map((example, _, random = Math.random) => {
      if (random() < unguided) return { ...example, guide: '' };
      return model.copy && random() < madeUpGuides ? withMadeUpGuide(example, random) : example;
    });
  return { parts: parts.map(({ examples, share }) => ({ examples: vary(examples), share })) };
}

function devSamples(model: Model, { dev, onWarning = console.warn }: FitOptions, count: number): Examples[] {
  const samples = dev ? partsOf('fit, as dev,', dev).map(({ examples }) => examples.sample(count)) : [];
  for (const sample of samples) {
    checkInputs(model.images, sample.photos);
    const [photos, leak] = [new Set(Array.from(sample, ({ image }) => image)).size, trainedOnWarning(model, sample)];
    if (leak) onWarning(`dev: ${leak}`);
    if (photos < FEW_PHOTOS)
      onWarning(
        `dev has ${photos === 1 ? 'one photo, on which CIDEr is always 0. That' : `only ${photos} photos, on which CIDEr`} ` +
          `cannot choose a checkpoint. Give dev at least ${FEW_PHOTOS} photos, and better a hundred.`,
      );
  }
  return samples;
}

async function devScores(
  model: Model,
  samples: Examples[],
  { decoding, signal }: FitOptions,
): Promise<Partial<CurvePoint>> {
  const [losses, ciders]: number[][] = [[], []];
  for (const sample of samples) {
    const subtokens = Array.from(sample, ({ caption }) => model.tokenizer.encode(caption).length + 1);
    losses.push(-mean(await logProbabilities(model, sample, { signal })) / mean(subtokens));
    const options = { ...decoding, signal, metrics: ['cider'], resamples: 0, onWarning() {} };
    ciders.push((await evaluate(model, sample, options)).scores.CIDEr);
  }
  return { devLoss: mean(losses), devCider: mean(ciders) };
}

function inMemory({ weights }: Model): Keeper {
  let best: tf.Tensor[] = [];
  return {
    place: 'the model',
    keepBest: () => void (tf.dispose(best), (best = Object.values(weights).map((weight) => weight.clone()))),
    restoreBest: () => Object.values(weights).forEach((weight, place) => weight.assign(best[place])),
    dispose: () => tf.dispose(best),
  };
}

/** Trains the model in place. */
export async function fit(
  model: Model,
  split: Examples | Mix,
  options: FitOptions,
  keeper = inMemory(model),
): Promise<History> {
  const { objective, freeze, onProgress, onWarning = console.warn, signal } = options;
  const parts = partsOf('fit', split);
  const settings = trainingSettings(options, parts[0].examples.length);
  const { steps, batchSize, seed, accumulate, evaluations, patience } = settings;
  if (settings.precision === 'bfloat16' && !hasBfloat16()) {
    onWarning('This machine has no bfloat16, so the run is in float32.');
    settings.precision = 'float32';
  }
  for (const { examples } of parts) await provideInputs(model.images, examples, signal);
  rememberPhotos(model, parts);
  const dev = devSamples(model, options, settings.devSample);
  const trainer = new Trainer(model, trainedWeights(model, freeze), settings, objective);
  try {
    const fresh = { curve: [], pending: [], seconds: 0, moments: trainer.moments };
    const { curve, pending, seconds: before, moments }: RunState = keeper.resume?.(fresh) ?? fresh;
    trainer.moments = moments;
    const started = performance.now();
    const seconds = (): number => before + (performance.now() - started) / 1000;
    const report = (point: CurvePoint, earlier = false): unknown =>
      onProgress?.({ ...point, steps, earlier, secondsLeft: (seconds() / point.step) * (steps - point.step) });
    for (const point of curve) await report(point, true);

    const done = (curve.at(-1)?.step ?? 0) + pending.length;
    const stream = batches(model, withGuidesVaried(model, parts, settings), {
      batchSize,
      seed,
      first: done * accumulate,
    });
    const stepsPerPoint = Math.min(MAX_STEPS_PER_POINT, Math.ceil(steps / CURVE_POINTS));
    for (let step = done + 1; step <= steps && evaluationsSinceBest(curve) < patience; step++) {
      const state = (): RunState => ({ curve, pending, seconds: seconds(), moments: trainer.moments });
      if (signal?.aborted && step > done + 1) await keeper.save?.(state(), true);
      signal?.throwIfAborted();
      const result = await trainer.step(stream, step);
      if (!Number.isFinite(result.loss + result.gradientNorm)) {
        const kept = evaluationsSinceBest(curve) < 0 ? '' : ` The last good checkpoint is kept in ${keeper.place}.`;
        if (kept) await keeper.restoreBest();
        throw new UserError(`The loss turned NaN at step ${step}, so training stopped.${kept} Try a lower rate.`);
      }
      pending.push(result);
      const isDue = step === steps || step % Math.ceil(steps / evaluations) === 0;
      const isPoint = isDue || step % stepsPerPoint === 0;
      if (isPoint) {
        const [loss, gradientNorm] = (['loss', 'gradientNorm'] as const).map((key) =>
          mean(pending.map((each) => each[key])),
        );
        const scores = isDue && dev.length > 0 ? await devScores(model, dev, options) : undefined;
        curve.push({ step, loss, gradientNorm, rate: learningRate(settings, step), ...scores });
        pending.length = 0;
        if (scores ? evaluationsSinceBest(curve) === 0 : isDue) await keeper.keepBest();
      }
      await keeper.save?.(state(), isDue);
      if (isPoint) await report(curve[curve.length - 1]);
    }
    if (evaluationsSinceBest(curve) > 0) await keeper.restoreBest();
    return { curve, seconds: seconds() };
  } finally {
    trainer.dispose();
    keeper.dispose?.();
  }
}
