/** What the two halves of SigLIP (Zhai et al. 2023) have in common: their files, and a 12-layer Transformer. */
import * as tf from '@tensorflow/tfjs';
import { gelu } from '../tensor/ops';
import type { Layers } from './pretrained';

export const SIGLIP = { model: 'google/siglip-base-patch16-224', revision: '7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed' };
export const SIGLIP_SHAPE = { width: 768, heads: 12, layers: 12, epsilon: 1e-6 };

/** Squares of `side` × `side` cells → a row for each tile of `size` × `size`, with its cells end to end. */
export function tiles(cells: tf.Tensor, side: number, size: number): tf.Tensor {
  const line = size * cells.shape[cells.rank - 1];
  return tf.reshape(tf.transpose(tf.reshape(cells, [-1, size, side / size, line]), [0, 2, 1, 3]), [-1, size * line]);
}

export function feedForward({ linear }: Layers, x: tf.Tensor, name: string): tf.Tensor {
  return linear(gelu(linear(x, `${name}.fc1`)), `${name}.fc2`);
}

/** Tokens as [batch × length, 768], in and out. */
export function encode(layers: Layers, tokens: tf.Tensor, batch: number): tf.Tensor {
  const { norm, attend } = layers;
  let x = tokens;
  for (let layer = 0; layer < SIGLIP_SHAPE.layers; layer++) {
    const name = `encoder.layers.${layer}`;
    x = tf.tidy(() => {
      const input = norm(x, `${name}.layer_norm1`);
      const mixed = tf.add(x, attend(input, input, input, `${name}.self_attn`, batch));
      return tf.add(mixed, feedForward(layers, norm(mixed, `${name}.layer_norm2`), `${name}.mlp`));
    });
  }
  return x;
}

export function cosine(first: Float32Array, second: Float32Array): number {
  let [product, firstSquares, secondSquares] = [0, 0, 0];
  for (let index = 0; index < first.length; index++) {
    product += first[index] * second[index];
    firstSquares += first[index] * first[index];
    secondSquares += second[index] * second[index];
  }
  return product / Math.sqrt(firstSquares * secondSquares);
}

/** SigLIP's own probability that a text was written for a photo, by the scale and bias that it learned. */
export function matchProbability(photo: Float32Array, text: Float32Array): number {
  return 1 / (1 + Math.exp(-(117.33077 * cosine(photo, text) - 12.932437)));
}
