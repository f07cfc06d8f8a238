/** Multi-head attention (Vaswani et al. 2017, section 3.2). */
import * as tf from '@tensorflow/tfjs';
import { attributesOf, hasKernels, kernel, native, withGradient } from './kernels';
import { dense } from './ops';
import * as plain from './plain';

export { attentionWeights } from './plain';

/** [batch × length, width] → [batch, head, length, depth] */
export function splitHeads(x: tf.Tensor, batch: number, heads: number): tf.Tensor {
  return tf.transpose(tf.reshape(x, [batch, -1, heads, (x.shape[1] as number) / heads]), [0, 2, 1, 3]);
}

/** Several layers on the same rows as one product, each result split into its heads. */
export function denseHeads(x: tf.Tensor, layers: tf.Tensor[][], batch: number, heads: number): tf.Tensor[] {
  const [weight, bias] = [0, 1].map((part) => tf.concat(layers.map((layer) => layer[part])));
  const all = splitHeads(dense(x, weight, bias), batch, layers.length * heads);
  return layers.length === 1 ? [all] : tf.split(all, layers.length, 1);
}

/** [batch, head, length, depth] → [batch × length, width] */
export function joinHeads(x: tf.Tensor): tf.Tensor {
  const [batch, heads, length, depth] = x.shape as number[];
  return tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [batch * length, heads * depth]);
}

/** For products with a lone row, as in decoding, oneDNN's set-up costs more than the work. It takes over V2, and not V3. */
function product(a: tf.Tensor, b: tf.Tensor, transposeA = false, transposeB = false): tf.Tensor {
  const flags = { adj_x: transposeA, adj_y: transposeB };
  if (a.shape[2] !== 1) return kernel('BatchMatMulV2', [a, b], flags);
  const types = attributesOf({ Ta: a.dtype, Tb: b.dtype, Tout: a.dtype, ...flags });
  return native().executeSingleOutput('BatchMatMulV3', types, [a, b]);
}

/**
 * softmax(query · keyᵀ / √depth + bias) · value, each as [batch, head, length, depth]. `bias` broadcasts to
 * [batch, head, query, key]: 0 where a key is visible, and very negative where it is not.
 */
export function attend(query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, bias?: tf.Tensor): tf.Tensor {
  if (!hasKernels()) return plain.attend(query, key, value, bias);
  const scale = 1 / Math.sqrt(query.shape[3] as number);
  return withGradient([query, key, value], () => {
    const scaled = tf.mul(query, scale);
    const scores = product(scaled, key, false, true); // [batch, head, query, key]
    const weights = kernel('Softmax', [bias ? tf.add(scores, bias) : scores]);
    return {
      value: product(weights, value),
      saved: [scaled, key, value, weights],
      gradient: (dy, [scaled, key, value, weights]) => {
        const dWeights = product(dy, value, false, true);
        const dScores = tf.mul(weights, tf.sub(dWeights, tf.sum(tf.mul(dWeights, weights), -1, true)));
        return [tf.mul(product(dScores, key), scale), product(dScores, scaled, true), product(weights, dy, true)];
      },
    };
  });
}

/** Attention between projected rows, [batch × length, width], to rows of the query's shape. */
export function attention(
  query: tf.Tensor,
  key: tf.Tensor,
  value: tf.Tensor,
  batch: number,
  heads: number,
  bias?: tf.Tensor,
): tf.Tensor {
  const [q, k, v] = [query, key, value].map((x) => splitHeads(x, batch, heads));
  return joinHeads(attend(q, k, v, bias));
}
