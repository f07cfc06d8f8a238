/** SigLIP's image half (Zhai et al. 2023), a ViT-B/16 with an attention head. It stands in for GraphRISE. */
import * as tf from '@tensorflow/tfjs';
import { hubFile, type HubFile } from '../io/hub';
import { openSafetensors, readTensor } from '../io/safetensors';
import { attention } from '../tensor/attention';
import { ready } from '../tensor/backend';
import { dense, gelu, layerNorm } from '../tensor/ops';
import { decodePhoto } from './decode';
import type { Extractor, Features } from './extractor';

export const SIGLIP_IMAGE_WEIGHTS: HubFile = {
  model: 'google/siglip-base-patch16-224',
  revision: '7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed',
  file: 'model.safetensors',
  prefix: 'vision_model.',
  sha256: 'c39419cdde45b148efccc169f86e392127d46c4200d462f619d547771eb96b73',
};

const [SIDE, PATCH, PATCHES, WIDTH, HEADS, LAYERS, GRID] = [224, 16, 14, 768, 12, 12, 4];

type Weights = Record<string, tf.Tensor>;

/** The patch filter, [out, colour, y, x], becomes a matrix over a patch's pixels in the order that they lie in. */
function loadWeights(path: string): Weights {
  const file = openSafetensors(path);
  const weights: Weights = {};
  for (const name of [...file.entries.keys()].filter((name) => name.startsWith('vision_model.'))) {
    const { values, shape } = readTensor(file, name);
    weights[name.replace('vision_model.', '')] = tf.tidy(() => {
      const tensor = tf.tensor(values, [...shape]);
      return shape.length === 4 ? tf.reshape(tf.transpose(tensor, [0, 2, 3, 1]), [WIDTH, -1]) : tensor;
    });
  }
  return weights;
}

/** Pixels in [−1, 1], [224, 224, 3] → the patch tokens, [196, 768], and their pooled embedding, [1, 768]. */
function forward(weights: Weights, pixels: tf.Tensor): { patches: tf.Tensor; embedding: tf.Tensor } {
  const linear = (x: tf.Tensor, name: string): tf.Tensor =>
    dense(x, weights[`${name}.weight`], weights[`${name}.bias`]);
  const norm = (x: tf.Tensor, name: string): tf.Tensor =>
    layerNorm(x, weights[`${name}.weight`], weights[`${name}.bias`], 1e-6);
  const mlp = (x: tf.Tensor, name: string): tf.Tensor => linear(gelu(linear(x, `${name}.fc1`)), `${name}.fc2`);

  const tiles = tf.transpose(tf.reshape(pixels, [PATCHES, PATCH, PATCHES, PATCH * 3]), [0, 2, 1, 3]);
  let x = linear(tf.reshape(tiles, [PATCHES ** 2, -1]), 'embeddings.patch_embedding');
  x = tf.add(x, weights['embeddings.position_embedding.weight']);
  for (let layer = 0; layer < LAYERS; layer++) {
    const name = `encoder.layers.${layer}`;
    x = tf.tidy(() => {
      const input = norm(x, `${name}.layer_norm1`);
      const [query, key, value] = ['q', 'k', 'v'].map((part) => linear(input, `${name}.self_attn.${part}_proj`));
      const mixed = tf.add(x, linear(attention(query, key, value, 1, HEADS), `${name}.self_attn.out_proj`));
      return tf.add(mixed, mlp(norm(mixed, `${name}.layer_norm2`), `${name}.mlp`));
    });
  }
  const patches = norm(x, 'post_layernorm');

  const matrices = tf.split(weights['head.attention.in_proj_weight'], 3);
  const biases = tf.split(weights['head.attention.in_proj_bias'], 3);
  const [query, key, value] = [tf.reshape(weights['head.probe'], [1, WIDTH]), patches, patches].map((input, part) =>
    dense(input, matrices[part], biases[part]),
  );
  const pooled = linear(attention(query, key, value, 1, HEADS), 'head.attention.out_proj');
  return { patches, embedding: tf.add(pooled, mlp(norm(pooled, 'head.layernorm'), 'head.mlp')) };
}

/** [cell, patch]: the share of each cell of a 4 × 4 grid that each patch covers. */
function gridShares(): number[][] {
  const cell = PATCHES / GRID;
  const overlap = (index: number, patch: number): number =>
    Math.max(0, Math.min(patch + 1, (index + 1) * cell) - Math.max(patch, index * cell)) / cell;
  return Array.from({ length: GRID ** 2 }, (_, index) =>
    Array.from(
      { length: PATCHES ** 2 },
      (_, patch) =>
        overlap(Math.floor(index / GRID), Math.floor(patch / PATCHES)) * overlap(index % GRID, patch % PATCHES),
    ),
  );
}

export const siglipExtractor: Extractor = {
  name: 'siglip-base-patch16-224',
  version: 1,
  gives: { siglip: [1, WIDTH], 'siglip-grid': [GRID ** 2, WIDTH], 'siglip-patches': [PATCHES ** 2, WIDTH] },
  async open() {
    await ready();
    const weights = loadWeights(await hubFile(SIGLIP_IMAGE_WEIGHTS));
    const shares = tf.tensor(gridShares());
    const run = (data: Uint8Array): Features =>
      tf.tidy(() => {
        const pixels = tf.sub(tf.div(tf.tensor(new Float32Array(data), [SIDE, SIDE, 3]), 127.5), 1);
        const { patches, embedding } = forward(weights, pixels);
        return {
          siglip: embedding.dataSync<'float32'>(),
          'siglip-grid': tf.matMul(shares, patches).dataSync<'float32'>(),
          'siglip-patches': patches.dataSync<'float32'>(),
        };
      });
    return {
      async prepare(photo) {
        const { data } = await decodePhoto(photo, { width: SIDE, height: SIDE });
        return () => run(data);
      },
      dispose: () => tf.dispose([weights, shares]),
    };
  },
};
