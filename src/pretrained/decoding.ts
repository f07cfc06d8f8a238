/**
 * A subtoken at a time. An example has one list of keys and values: its prompt's, then those of every subtoken that any
 * of its beams has said. A beam sees only its own ancestors there, so nothing is copied or reordered for it.
 */
import * as tf from '@tensorflow/tfjs';
import type { Beam, Decoder } from '../core';
import { logSoftmax } from '../tensor/ops';
import type { Llama, Past } from './llama';
import { inOrder, knownIn, statesAt, type Token, upTo } from './reading';

/** Takes over `past`, the examples' openings. `prompts` are the subtokens that follow those. */
export function decoderOf(
  llama: Llama,
  past: Past,
  prompts: number[][],
  logitsOf: (states: tf.Tensor, beams: readonly Beam[]) => tf.Tensor,
): Decoder {
  let inBatch = upTo(prompts.length);
  /** For each beam of the last step, the places that it saw. */
  let seen: number[][] = [];

  const replace = (present: tf.Tensor[], layer: number): void => {
    tf.dispose(past[layer]);
    past[layer] = present.map(tf.keep);
  };

  function next(beams: readonly Beam[]): tf.Tensor {
    const searched = [...new Set(beams.map(({ example }) => example))];
    if (searched.length < inBatch.length) {
      const rows = searched.map((example) => inBatch.indexOf(example));
      past.forEach((own, layer) =>
        replace(
          own.map((all) => tf.gather(all, rows)),
          layer,
        ),
      );
      inBatch = searched;
    }
    const [known, isFirst] = [knownIn(past), seen.length === 0];
    const lastOf = ({ subtokens, parent }: Beam, place: number): Token => ({
      id: subtokens[subtokens.length - 1],
      sees: [...seen[parent], known + place],
    });
    const tokens = isFirst
      ? inOrder(prompts, known)
      : searched.map((example) => beams.filter((beam) => beam.example === example).map(lastOf));
    const wanted = tokens.map((own, row) => (isFirst ? [prompts[row].length - 1] : upTo(own.length)));
    seen = wanted.flatMap((places, row) => places.map((place) => tokens[row][place].sees));
    return logSoftmax(logitsOf(statesAt(llama, { tokens, wanted }, past, replace), beams));
  }

  return {
    async step(beams) {
      const values = tf.tidy(() => next(beams));
      return { values: await values.data<'float32'>().finally(() => values.dispose()) };
    },
    dispose: () => tf.dispose(past),
  };
}
