/** One step of training: the objective's gradient, clipping, and the optimizer's update. */
import * as tf from '@tensorflow/tfjs';
import { UserError } from '../io/errors';
import { seeded } from '../io/random';
import { DropoutMasks } from '../tensor/dropout';
import { isPure, trace, type Traced } from '../tensor/trace';
import { type Batch, disposeBatch, withoutRegions } from './batch';
import type { Model } from './model';
import { OPTIMIZERS } from './optimizers';
import type { TrainingSettings } from './training-settings';

/** What training makes smaller, for each example of a batch: [example]. */
export interface Objective {
  (model: Model, batch: Batch): tf.Tensor;
  /** For work that takes time, such as decoding: gives a new batch to train on in place of batch `number`. */
  prepare?(model: Model, batch: Batch, number: number): Promise<Batch>;
}

export interface StepResult {
  /** Per subtoken. */
  loss: number;
  /** Of the mean gradient per example, before clipping. */
  gradientNorm: number;
}

/** A shorter run would not repay the loading of graphs. */
const TRACED_BATCHES = 40;

/**
 * The gradient and the update are a graph each: a step may add up several batches' gradients, and an update is skipped
 * if its gradient is not finite.
 */
export class Trainer {
  /** For each trained weight, the optimizer's moments. */
  moments: tf.Tensor[][];
  private examples: Batch['examples'] = [];
  /** Made while the graph of the one before it ran. */
  private next?: Batch;
  private readonly masks: DropoutMasks;
  private readonly differentiate: Traced<[Omit<Batch, 'examples'>, tf.Tensor, tf.Tensor[], Model['weights']]>;
  private readonly update: Traced<[tf.Tensor[][], tf.Tensor[], tf.Tensor[]]>;

  constructor(
    private readonly model: Model,
    private readonly trained: tf.Variable[],
    private readonly settings: TrainingSettings,
    private readonly objective?: Objective,
  ) {
    const optimizer = OPTIMIZERS[settings.optimizer];
    this.masks = new DropoutMasks(settings.dropout);
    this.moments = trained.map((weight) => Array.from({ length: optimizer.moments }, () => tf.zerosLike(weight)));
    const isEager = model.eager || settings.steps * settings.accumulate < TRACED_BATCHES;
    const options = { name: 'Training', eagerCalls: isEager && settings.precision === 'float32' ? Infinity : 0 };

    // Gives the summed loss, the squared norm of the gradient so far, and that gradient.
    this.differentiate = trace(
      (tensors, offsets, earlier) => {
        const batch = { ...tensors, examples: this.examples, dropout: this.masks.at(offsets) };
        const losses = (): tf.Tensor => checked(objective ? objective(model, batch) : model.loss(batch), batch);
        const { value, grads } = tf.variableGrads(() => tf.sum(losses()), trained);
        const own = trained.map((weight) => grads[weight.name] ?? tf.zerosLike(weight));
        const gradients = own.map((gradient, place) => (earlier[place] ? tf.add(earlier[place], gradient) : gradient));
        return [value, tf.addN(gradients.map((gradient) => tf.sum(tf.square(gradient)))), ...gradients];
      },
      { ...options, precision: settings.precision, pure: !objective && isPure(model.loss) },
    );
    this.update = trace(
      (states, gradients, [scale, ...scheduled]) =>
        states.flatMap((state, place) =>
          tf.tidy(() => optimizer.update(state, tf.mul(gradients[place], scale), scheduled)),
        ),
      { ...options, pure: true },
    );
  }

  /** Step number `step`, from 1. If the loss or its gradient is not finite, the model is left as it was. */
  async step(batches: Iterator<Batch, never>, step: number): Promise<StepResult> {
    const { accumulate, batchSize, clip, seed, optimizer, regionDropout } = this.settings;
    const random = seeded(seed, 'dropout', step);
    let [loss, squares, subtokens, gradients] = [0, 0, 0, [] as tf.Tensor[]];
    try {
      for (let count = 0; count < accumulate; count++) {
        const batch = await this.take(batches, (step - 1) * accumulate + count);
        const { examples, ...tensors } = batch;
        if (regionDropout > 0) tensors.features = tf.tidy(() => withoutRegions(batch.features, regionDropout, random));
        const [earlier, offsets] = [gradients, DropoutMasks.draw(random)];
        this.examples = examples;
        subtokens += tensors.mask.dataSync<'float32'>().reduce((a, b) => a + b);
        const running = this.differentiate.start(tensors, offsets, earlier, this.model.weights);
        tf.dispose([offsets, earlier, tensors.features]);
        disposeBatch(batch);
        try {
          this.next = batches.next().value;
        } finally {
          gradients = await running;
        }
        const [sum, norm] = gradients.splice(0, 2);
        [loss, squares] = [loss + sum.dataSync()[0], norm.dataSync()[0]];
        tf.dispose([sum, norm]);
        await tf.nextFrame(); // Lets plots update, and interrupts arrive.
      }
      const gradientNorm = Math.sqrt(squares) / (accumulate * batchSize);
      const scale = Math.min(1, clip / gradientNorm) / (accumulate * batchSize);
      if (Number.isFinite(loss + gradientNorm))
        this.apply(gradients, [scale, ...OPTIMIZERS[optimizer].schedule(this.settings, step)]);
      return { loss: loss / subtokens, gradientNorm };
    } finally {
      tf.dispose(gradients);
    }
  }

  dispose(): void {
    tf.dispose(this.moments);
    if (this.next) disposeBatch(this.next);
    for (const each of [this.masks, this.differentiate, this.update]) each.dispose();
  }

  private async take(batches: Iterator<Batch, never>, number: number): Promise<Batch> {
    const batch = this.next ?? batches.next().value;
    this.next = undefined;
    return this.objective?.prepare?.(this.model, batch, number).finally(() => disposeBatch(batch)) ?? batch;
  }

  private apply(gradients: tf.Tensor[], numbers: number[]): void {
    const states = this.trained.map((weight, place) => [weight, ...this.moments[place]]);
    const updated = tf.tidy(() =>
      this.update(
        states,
        gradients,
        numbers.map((number) => tf.scalar(number)),
      ),
    );
    tf.dispose(this.moments);
    this.moments = this.trained.map((weight, place) => {
      const [value, ...moments] = updated.splice(0, states[place].length);
      weight.assign(value);
      value.dispose();
      return moments;
    });
  }
}

function checked(losses: tf.Tensor, { mask }: Batch): tf.Tensor {
  if (losses instanceof tf.Tensor && `${losses.shape}` === `${mask.shape[0]}`) return losses;
  const found = losses instanceof tf.Tensor ? `[${losses.shape}]` : 'no tensor';
  throw new UserError(
    `An objective gives a tensor with a value for each example, here [${mask.shape[0]}]. This one gave ${found}.`,
  );
}
