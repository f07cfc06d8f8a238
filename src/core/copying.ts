/**
 * A copy mechanism, which the paper does not have. A gate g mixes the decoder's distribution with the guide's next
 * unsaid subtoken. The gate asks nothing about what that subtoken is, so a word never seen in training is copied like
 * any other. The decoder is told how far the copy has got, and a guide that has been said is not offered again.
 */
import * as tf from '@tensorflow/tfjs';
import { pick, type Random } from '../io/random';
import { guideSpans } from '../text/holding';
import type { GuidedExample } from './examples';

/** Not begun, begun and said: see `guideStage` in a batch. */
export const COPY_STAGES = 3;

/**
 * p(w) = (1 − g) · generated(w) + g · [w is next], and g is 0 once no subtoken is next. `generated`
 * holds the probabilities of the subtokens `ids`, as [row, any]; `gateLogit` and `next` are [row, 1].
 */
export function withCopying(generated: tf.Tensor, ids: tf.Tensor, gateLogit: tf.Tensor, next: tf.Tensor): tf.Tensor {
  const gate = tf.mul(tf.sigmoid(gateLogit), tf.cast(tf.greaterEqual(next, tf.scalar(0, 'int32')), 'float32'));
  const isNext = tf.cast(tf.equal(ids, next), 'float32');
  return tf.add(tf.mul(tf.sub(1, gate), generated), tf.mul(gate, isNext));
}

/** Swaps the guide, in the caption too, for a word that no corpus has: the model can only get it right by copying. */
export function withMadeUpGuide(example: GuidedExample, random: Random): GuidedExample {
  const spans = guideSpans(example.caption, example.guide);
  if (spans.length === 0) return example;
  const syllable = (): string =>
    pick('bcdfghjklmnprstvwz', random) + pick('aeiouy', random) + pick(['', '', ...'lnrst'], random);
  const guide = Array.from({ length: 1 + Math.floor(random() * 3) }, syllable).join('');
  const caption = spans.reduceRight(
    (text, [from, to]) => text.slice(0, from) + guide + text.slice(to),
    example.caption,
  );
  return { ...example, guide, caption };
}
