/** The weights of a PyTorch model, and its layers by the names that they have there. */
import { crc32 } from 'node:zlib';
import * as tf from '@tensorflow/tfjs';
import { DamagedFile } from '../io/errors';
import type { HubFile } from '../io/hub';
import { readPinned } from '../io/pinned';
import { openSafetensors, readTensor } from '../io/safetensors';
import { attention } from '../tensor/attention';
import { ready } from '../tensor/backend';
import { filledTensor } from '../tensor/filled';
import { dense, layerNorm } from '../tensor/ops';
import { trace } from '../tensor/trace';
import type { Pixels } from './decode';

export interface WeightsFile extends HubFile {
  /**
   * Of the names, shapes and values under its prefix, so that it holds for the whole file and for our cut of it alike.
   * It is taken as the tensors load, which spares a second pass over the file.
   */
  crc32: number;
}

export type Weights = Record<string, tf.Tensor>;

/**
 * The file's tensors under its `prefix`, named without it. A filter, [out, in, y, x], becomes [out, y, x, in]: a
 * matrix over a patch's values in the order that they lie in.
 */
export function loadWeights(source: WeightsFile, prefix = source.prefix ?? ''): Promise<Weights> {
  return readPinned(source, async (path) => {
    const file = openSafetensors(path);
    const names = [...file.entries.keys()].filter(
      (name) => name.startsWith(prefix) && !name.endsWith('_batches_tracked'),
    );
    await ready();
    return tf.tidy(() => {
      const weights: Weights = {};
      let checksum = 0;
      for (const name of names.sort()) {
        const { values, shape } = readTensor(file, name);
        checksum = crc32(values, crc32(`${name} ${shape}`, checksum));
        const tensor = tf.tensor(values, [...shape]);
        weights[name.slice(prefix.length)] = shape.length === 4 ? tf.transpose(tensor, [0, 2, 3, 1]) : tensor;
        if (shape.length === 4) tensor.dispose();
      }
      if (checksum !== source.crc32)
        throw new DamagedFile(path, `the checksum of its tensors is ${checksum}, not ${source.crc32}`);
      return weights;
    });
  });
}

export interface Network {
  /** On photos of one size. Call it within a `tidy`. */
  run(photos: Pixels[]): tf.Tensor[];
  dispose(): void;
}

/** `forward` gets [photo, height, width, 3], from 0 to 255. A few photos are not kept waiting for a graph to load. */
export function networkOf<Parts extends tf.TensorContainer>(
  name: string,
  weights: Parts,
  forward: (weights: Parts, photos: tf.Tensor) => tf.Tensor[],
  eagerCalls = 8,
): Network {
  const graph = trace((photos: tf.Tensor) => forward(weights, photos), { name, pure: true, eagerCalls });
  return {
    run(photos) {
      const fill = (values: Float32Array): void => photos.forEach(({ data }, at) => values.set(data, at * data.length));
      return graph(filledTensor([photos.length, photos[0].height, photos[0].width, 3], fill));
    },
    dispose: () => (graph.dispose(), tf.dispose(weights)),
  };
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
