/**
 * What makes the tuned model say its guide. Low-rank weights alone are slow to learn whether a caption has said it yet,
 * and beam search then prefers a likely caption that has not. So until the guide is said, two scores get a learned
 * bonus for each stage of the copy: that of the guide's next subtoken, and that of the caption's end.
 */
import * as tf from '@tensorflow/tfjs';
import { type Batch, COPY_STAGES, type Model } from '../core';
import { lookUp } from '../tensor/ops';

/** Adam moves a weight by about its rate at each step. A lone bias must go ten nats in some hundred steps. */
const BIAS_SCALE = 300;

/** They start at 0, where they change nothing. */
export function copyWeights(width: number): Model['weights'] {
  const zeros = (columns: number): tf.Variable => tf.tidy(() => tf.variable(tf.zeros([COPY_STAGES, columns])));
  return { 'copy.next.weight': zeros(width), 'copy.next.bias': zeros(1), 'copy.end.bias': zeros(1) };
}

/** Whether it has learned not to end a caption that has not begun its guide. */
export const waitsForGuide = (adapter: Model['weights']): boolean => adapter['copy.end.bias'].dataSync()[0] < 0;

export type Progress = Pick<Batch, 'guideStage' | 'guideNext'>;

/** Adds both to `logits`, [row, subtoken], which the output layer made of `states`. */
export function withBonuses(
  adapter: Model['weights'],
  end: number,
  [states, logits]: tf.Tensor[],
  { guideStage, guideNext }: Progress,
): tf.Tensor {
  const own = (name: string): tf.Tensor => lookUp(adapter[`copy.${name}`], tf.reshape(guideStage, [-1]));
  const [ids, next] = [tf.range(0, logits.shape[1] as number, 1, 'int32'), tf.reshape(guideNext, [-1, 1])];
  const where = (holds: tf.Tensor, bonus: tf.Tensor): tf.Tensor => tf.mul(tf.cast(holds, 'float32'), bonus);
  const forNext = tf.add(tf.sum(tf.mul(states, own('next.weight')), 1, true), tf.mul(own('next.bias'), BIAS_SCALE));
  const forEnd = where(tf.greaterEqual(next, tf.scalar(0, 'int32')), tf.mul(own('end.bias'), BIAS_SCALE));
  return tf.addN([logits, where(tf.equal(ids, next), forNext), where(tf.equal(ids, tf.scalar(end, 'int32')), forEnd)]);
}
