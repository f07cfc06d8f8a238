/** The training loop: steps, the learning curve, the best checkpoint by dev CIDEr (section 5.1), and early stopping. */
import { existsSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs';
import { UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { checkpointPath, type Model, saveModel } from '../model/checkpoint';
import { batches, type TrainingSource } from './batches';
import { totalSteps, type TrainingSettings } from './settings';
import { type CurvePoint, type History, loadState, saveState } from './state';
import { Trainer } from './trainer';

const CURVE_POINTS = 60;
const MAX_STEPS_PER_POINT = 500;
const SAVE_EVERY_SECONDS = 120;

export interface Progress extends CurvePoint {
  steps: number;
  secondsLeft: number;
  /** The point was reached in an earlier call. */
  earlier: boolean;
}

export interface TrainingJob {
  model: Model;
  sources: readonly TrainingSource[];
  settings: TrainingSettings;
  /** Gets the best checkpoint, and the state that a later call resumes from. */
  folder: string;
  devCider(model: Model): Promise<number>;
  /** Called for each point of the curve, those of an earlier call included. */
  onProgress?(progress: Progress): void;
  signal?: AbortSignal;
}

/** How many evaluations have followed the best one. */
function evaluationsSinceBest(curve: CurvePoint[]): number {
  const scores = curve.flatMap(({ devCider }) => devCider ?? []);
  return scores.length - 1 - scores.lastIndexOf(Math.max(...scores));
}

export async function train({
  model,
  sources,
  settings,
  folder,
  devCider,
  onProgress,
  signal,
}: TrainingJob): Promise<History> {
  const steps = totalSteps(
    settings,
    sources.reduce((total, { length }) => total + length, 0),
  );
  const run = fingerprint([
    model.settings,
    model.vocabulary.merges,
    settings,
    sources.map(({ length, share }) => [length, share]),
  ]);
  const saved = loadState(folder, run);
  if (saved) model.parameters.assign(tf.tensor1d(saved.weights));
  const curve = saved?.curve ?? [];
  const started = performance.now();
  const seconds = (): number => (saved?.seconds ?? 0) + (performance.now() - started) / 1000;
  const report = (point: CurvePoint, earlier = false): void =>
    onProgress?.({ ...point, steps, earlier, secondsLeft: (seconds() / point.step) * (steps - point.step) });
  for (const point of curve) report(point, true);

  const done = curve.at(-1)?.step ?? 0;
  const stream = batches(sources, model, settings, done * settings.accumulate);
  const trainer = new Trainer(model, settings, steps, saved?.optimizer);
  const stepsPerPoint = Math.min(MAX_STEPS_PER_POINT, Math.ceil(steps / CURVE_POINTS));
  let [losses, savedAt] = [[] as number[], seconds()];
  try {
    for (let step = done + 1; step <= steps && evaluationsSinceBest(curve) < settings.patience; step++) {
      signal?.throwIfAborted();
      const loss = await trainer.step(stream, step);
      if (Number.isNaN(loss)) {
        const kept = existsSync(checkpointPath(folder))
          ? `The last good checkpoint is kept in ${folder}.`
          : 'There is no checkpoint yet.';
        throw new UserError(`The loss turned NaN at step ${step}, so training stopped. ${kept} Try a lower rate.`);
      }
      losses.push(loss);

      const evaluate = step === steps || step % Math.ceil(steps / settings.evaluations) === 0;
      if (!evaluate && step % stepsPerPoint !== 0) continue;
      const point: CurvePoint = { step, loss: losses.reduce((a, b) => a + b) / losses.length };
      if (evaluate) point.devCider = await devCider(model);
      curve.push(point);
      losses = [];
      if (evaluate && evaluationsSinceBest(curve) === 0) await saveModel(folder, model);
      if (evaluate || seconds() - savedAt > SAVE_EVERY_SECONDS) {
        savedAt = seconds();
        const weights = model.parameters.flat.dataSync<'float32'>();
        await saveState(folder, run, { curve, seconds: savedAt, weights, optimizer: trainer.optimizer.state() });
      }
      report(point);
    }
  } finally {
    trainer.dispose();
  }
  return { curve, seconds: seconds() };
}
