/**
 * A copy mechanism, which the paper does not have. A gate g mixes the decoder's distribution with the guide's next
 * unsaid subtoken:  p(w) = (1 − g) · softmax(w) + g · [w is next].
 * The gate asks nothing about what that subtoken is, so a word never seen in training is copied like any other.
 * The decoder is told how far the copy has got, and a guide that has been said is not offered again.
 */
import * as tf from '@tensorflow/tfjs';

const [NOT_BEGUN, BEGUN, SAID] = [0, 1, 2];
export const COPY_STAGES = 3;
const NOTHING = -1;
const NEVER = -1e9; // The logarithm of 0, kept finite for the gradient's sake.

export interface CopyState {
  stage: number;
  next: number;
}

/** Where the copy stands once the caption is `said`. */
export function copyState(guide: readonly number[], said: readonly number[]): CopyState {
  const startsAt = (start: number, count: number): boolean =>
    guide.slice(0, count).every((id, index) => said[start + index] === id);
  if (guide.length === 0 || said.some((_, start) => startsAt(start, guide.length)))
    return { stage: SAID, next: NOTHING };
  let count = Math.min(guide.length - 1, said.length);
  while (!startsAt(said.length - count, count)) count--;
  return { stage: count > 0 ? BEGUN : NOT_BEGUN, next: guide[count] };
}

/** −log p(label), from the decoder's own loss and the gate's logit, each with a value per row. */
export function lossWithCopying(loss: tf.Tensor, gate: tf.Tensor, states: CopyState[], labels: number[]): tf.Tensor {
  const open = tf.tensor1d(states.map(({ next }) => (next === NOTHING ? 0 : 1)));
  const generated = tf.neg(tf.add(loss, tf.mul(tf.softplus(gate), open)));
  const miss = tf.tensor1d(states.map(({ next }, row) => (next === labels[row] ? 0 : NEVER)));
  const copied = tf.sub(miss, tf.softplus(tf.neg(gate)));
  const larger = tf.maximum(generated, copied);
  return tf.neg(tf.add(larger, tf.log(tf.add(tf.exp(tf.sub(generated, larger)), tf.exp(tf.sub(copied, larger))))));
}

/** Turns one row of the decoder's log-probabilities into those of the mixture, in place. */
export function mixInCopy(logProbabilities: Float32Array, gateLogit: number, { next }: CopyState): void {
  if (next === NOTHING) return;
  const gate = 1 / (1 + Math.exp(-gateLogit));
  const ofNext = Math.log((1 - gate) * Math.exp(logProbabilities[next]) + gate);
  const kept = -Math.log1p(Math.exp(gateLogit));
  for (let id = 0; id < logProbabilities.length; id++) logProbabilities[id] += kept;
  logProbabilities[next] = ofNext;
}
