/**
 * What makes the tuned model say its guide. Low-rank weights alone are slow to learn whether a caption has said it yet,
 * so the output layer is told, by the stage of the copy. Each stage has two learned vectors. One is added to the state,
 * and can put off the caption's end. The other reads from the state a bonus for the guide's next subtoken.
 */
import * as tf from '@tensorflow/tfjs';
import { type Batch, COPY_STAGES, type Model } from '../core';
import { project } from '../tensor/frozen';
import { lookUp } from '../tensor/ops';
import type { Llama } from './llama';

/** They start at 0, where they change nothing. */
export function copyWeights(width: number): Model['weights'] {
  const zeros = (): tf.Variable => tf.tidy(() => tf.variable(tf.zeros([COPY_STAGES, width])));
  return { 'copy.shift': zeros(), 'copy.bonus': zeros() };
}

/** The decoder's states → the next subtoken's scores: [row, subtoken]. */
export function logitsOf(
  { weights, adapter }: Llama,
  states: tf.Tensor,
  { guideStage, guideNext }: Pick<Batch, 'guideStage' | 'guideNext'>,
): tf.Tensor {
  const [stages, next] = [guideStage, guideNext].map((each) => tf.reshape(each, [-1]));
  const output = weights['lm_head.weight'];
  const bonus = tf.sum(tf.mul(states, lookUp(adapter['copy.bonus'], stages)), 1, true);
  const logits = project(tf.add(states, lookUp(adapter['copy.shift'], stages)), output);
  const isNext = tf.equal(tf.range(0, output.shape[0], 1, 'int32'), tf.expandDims(next, 1));
  return tf.add(logits, tf.mul(tf.cast(isNext, 'float32'), bonus));
}
