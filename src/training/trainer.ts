import { setImmediate } from 'node:timers/promises';
import * as tf from '@tensorflow/tfjs';
import { seeded } from '../io/random';
import type { Model } from '../model/checkpoint';
import { type Batch, captionLosses } from '../model/transformer';
import { DropoutMasks } from '../tensor/dropout';
import { createOptimizer, type Optimizer } from './optimizers';
import type { TrainingSettings } from './settings';

/** Takes optimizer steps on a model. */
export class Trainer {
  readonly optimizer: Optimizer;
  private readonly masks: DropoutMasks;

  constructor(
    private readonly model: Model,
    private readonly settings: TrainingSettings,
    steps: number,
    optimizerState?: Float32Array[],
  ) {
    this.optimizer = createOptimizer(settings, model.parameters.flat.size, steps, optimizerState);
    this.masks = new DropoutMasks(settings.dropout);
  }

  /**
   * Step number `step` (from 1), on the next `accumulate` batches. Resolves to the loss per subtoken, or to NaN, with
   * the model untouched, if the loss or its gradient is not finite.
   */
  async step(batches: Iterator<Batch, never>, step: number): Promise<number> {
    const { settings, parameters } = this.model;
    const { accumulate, clip, seed } = this.settings;
    const random = seeded(seed, 'dropout', step);
    const dropout = (x: tf.Tensor): tf.Tensor => this.masks.apply(x, random);
    let [loss, subtokens, examples] = [0, 0, 0];
    let sum: tf.Tensor | undefined;
    try {
      for (let count = 0; count < accumulate; count++) {
        const batch = batches.next().value;
        const { value, gradient } = parameters.differentiate((weights) =>
          tf.sum(captionLosses({ settings, weights, dropout }, batch)),
        );
        const parts = sum && [sum, gradient];
        sum = parts ? tf.addN(parts) : gradient;
        tf.dispose(parts);
        loss += value;
        examples += batch.captions.length;
        subtokens += batch.captions.reduce((total, caption) => total + caption.length + 1, 0);
        await setImmediate(); // Lets plots update, and interrupts arrive.
      }
      const gradient = sum as tf.Tensor;
      const norm = Math.sqrt(tf.tidy(() => tf.sum(tf.square(gradient)).dataSync()[0])) / examples;
      if (!Number.isFinite(loss + norm)) return NaN;
      const scale = Math.min(1, clip / norm) / examples;
      parameters.assign(tf.tidy(() => this.optimizer.update(parameters.flat, tf.mul(gradient, scale), step)));
      return loss / subtokens;
    } finally {
      sum?.dispose();
    }
  }

  dispose(): void {
    this.optimizer.dispose();
    this.masks.dispose();
  }
}
