/** What `fit`, `generate` and `evaluate` ask of a model. The paper's Transformer is one such model; yours is another. */
import * as tf from '@tensorflow/tfjs';
import { UserError } from '../io/errors';
import { crossEntropy, logSoftmax } from '../tensor/ops';
import type { Tokenizer } from '../text/vocabulary';
import { type Batch, withCaptions } from './batch';
import type { Beam, Next } from './beam-search';
import type { ImageInput } from './examples';
import type { Search } from './search-rules';

export interface Model {
  tokenizer: Tokenizer;
  /** The image features that its batches hold. */
  images: readonly ImageInput[];
  /** False for a model without the input T, whose batches have no guides. */
  guided: boolean;
  /** True for a model that can copy its guide. Training then makes up some of the guides. */
  copy?: boolean;
  /** True for a model whose loss reads its batch's values, so that `fit` does not try to trace it. */
  eager?: boolean;
  /** True if its decoder works on another thread, so that `generate` gains by searching two batches at once. */
  overlaps?: boolean;
  /** What `fit` trains and a checkpoint holds. */
  weights: Record<string, tf.Variable>;
  /** Hashes of the photos that it was trained on, in rising order. `fit` keeps this. */
  trainedOn?: ArrayLike<number>;
  /** Equation 1, −log p(caption | image, guide): [example]. */
  loss(batch: Batch): tf.Tensor;
  /** Each next subtoken's score, given the true ones before it: [example, position, subtoken]. */
  logits(batch: Batch): tf.Tensor;
  /** Starts on the captions of a batch. */
  decoder(batch: Batch): Decoder;
  /** Its own way to its best captions, which is built on the `usual` beam search. */
  search?(usual: Search): Search;
  dispose(): void;
}

export interface Decoder {
  /** The next subtoken's log-probabilities for each beam. Given `best`, it may leave out all but that many a beam. */
  step(beams: readonly Beam[], best?: number): Promise<Next>;
  dispose(): void;
}

/** Adds up a value for each label, [example × position], over each caption without its padding: [example]. */
export function sumOverCaption(values: tf.Tensor, { mask }: Pick<Batch, 'mask'>): tf.Tensor {
  return tf.sum(tf.mul(tf.reshape(values, mask.shape), mask), 1);
}

export type ModelDefinition = Pick<Model, 'tokenizer' | 'weights' | 'logits'> & Partial<Model>;

/** A model from its weights and its logits. Unless told otherwise, it decodes by reading each caption again at every step. */
export function defineModel(definition: ModelDefinition): Model {
  const { tokenizer, weights, logits, images = [] } = definition;
  if (!tokenizer?.pieces || typeof logits !== 'function')
    throw new UserError("defineModel needs a tokenizer, such as another model's, and a function `logits`.");
  if (!Object.values(weights ?? [0]).every((weight) => weight instanceof tf.Variable))
    throw new UserError('defineModel needs `weights`: an object whose values are made by tf.variable.');
  const size = tokenizer.pieces.length;
  const model: Model = {
    images,
    guided: true,
    loss: (batch) =>
      tf.tidy(() =>
        sumOverCaption(crossEntropy(tf.reshape(logits(batch), [-1, size]), tf.reshape(batch.labels, [-1])), batch),
      ),
    decoder: (batch) => ({
      async step(beams) {
        const next = tf.tidy(() => {
          const all = logits(withCaptions(model, batch, beams)); // [beam, position, subtoken]
          return logSoftmax(tf.reshape(tf.slice(all, [0, beams[0].subtokens.length], [-1, 1]), [-1, size]));
        });
        return { values: await next.data<'float32'>().finally(() => next.dispose()) };
      },
      dispose() {},
    }),
    dispose: () => tf.dispose(weights),
    ...definition,
  };
  return model;
}
