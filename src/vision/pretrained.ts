/** The weights of a PyTorch model, and its layers by the names that they have there. */
import * as tf from '@tensorflow/tfjs';
import { UserError } from '../io/errors';
import { hubFile, type HubFile } from '../io/hub';
import { openSafetensors, readTensor } from '../io/safetensors';
import { attention } from '../tensor/attention';
import { ready } from '../tensor/backend';
import { dense, layerNorm } from '../tensor/ops';

export interface WeightsFile extends HubFile {
  /** How many it holds under its prefix. A copy that the user supplies has no checksum, and this tells it from others. */
  tensors: number;
}

export type Weights = Record<string, tf.Tensor>;

/**
 * The file's tensors under its `prefix`, named without it. A filter, [out, in, y, x], becomes [out, y, x, in]: a
 * matrix over a patch's values in the order that they lie in.
 */
export async function loadWeights(source: WeightsFile): Promise<Weights> {
  const file = openSafetensors(await hubFile(source));
  const { prefix = '' } = source;
  const names = [...file.entries.keys()].filter(
    (name) => name.startsWith(prefix) && !name.endsWith('_batches_tracked'),
  );
  if (names.length !== source.tensors)
    throw new UserError(
      `${file.path} is not the ${source.file} of the model ${source.model}. Put that file in its place.`,
    );
  await ready();
  const weights: Weights = {};
  for (const name of names) {
    const { values, shape } = readTensor(file, name);
    weights[name.slice(prefix.length)] = tf.tidy(() => {
      const tensor = tf.tensor(values, [...shape]);
      return shape.length === 4 ? tf.transpose(tensor, [0, 2, 3, 1]) : tensor;
    });
  }
  return weights;
}

export interface Layers {
  linear(x: tf.Tensor, name: string): tf.Tensor;
  norm(x: tf.Tensor, name: string): tf.Tensor;
  /** Multi-head attention with its four projections. Each input is [batch × length, width]. */
  attend(query: tf.Tensor, key: tf.Tensor, value: tf.Tensor, name: string, batch?: number): tf.Tensor;
}

export function layersOf(weights: Weights, { heads, epsilon }: { heads: number; epsilon: number }): Layers {
  const linear: Layers['linear'] = (x, name) => {
    const [weight, bias] = [weights[`${name}.weight`], weights[`${name}.bias`]];
    return dense(x, weight.rank === 2 ? weight : tf.reshape(weight, [bias.size, -1]), bias);
  };
  return {
    linear,
    norm: (x, name) => layerNorm(x, weights[`${name}.weight`], weights[`${name}.bias`], epsilon),
    attend(query, key, value, name, batch = 1) {
      const [q, k, v] = [query, key, value].map((x, part) => linear(x, `${name}.${'qkv'[part]}_proj`));
      return linear(attention(q, k, v, batch, heads), `${name}.out_proj`);
    },
  };
}
