/** SigLIP's image half (Zhai et al. 2023), a ViT-B/16 with an attention head. It stands in for GraphRISE. */
import * as tf from '@tensorflow/tfjs';
import { attention } from '../tensor/attention';
import { ready } from '../tensor/backend';
import { dense } from '../tensor/ops';
import { tidyValues } from '../tensor/tidy';
import { batched } from './batching';
import { boxesIn, GRID, poolOver, REGIONS } from './boxes';
import { decodeCrops, decodePhoto, type Pixels } from './decode';
import type { Extractor, Features, OpenExtractor } from './extractor';
import { layersOf, loadWeights, networkOf, type Weights, type WeightsFile } from './pretrained';
import { encode, feedForward, SIGLIP, SIGLIP_SHAPE, tiles } from './siglip';

export const SIGLIP_IMAGE_WEIGHTS: WeightsFile = {
  ...SIGLIP,
  file: 'model.safetensors',
  prefix: 'vision_model.',
  crc32: 3168794179,
  sha256: 'c39419cdde45b148efccc169f86e392127d46c4200d462f619d547771eb96b73',
};

const [PATCH, PATCHES, WIDTH] = [16, 14, SIGLIP_SHAPE.width];
const SIZE = { width: PATCH * PATCHES, height: PATCH * PATCHES };

/** Matrix products over this many photos' tokens run a third faster than over one photo's. */
const PHOTOS_AT_ONCE = 4;

/** [photo, 224, 224, 3] → the patch tokens, [photo, 14, 14, 768], and their pooled embeddings, [photo, 768]. */
function forward(weights: Weights, photos: tf.Tensor): tf.Tensor[] {
  const layers = layersOf(weights, SIGLIP_SHAPE);
  const { linear, norm } = layers;
  const batch = photos.shape[0];
  const pixels = tf.sub(tf.div(photos, 127.5), 1);
  const tokens = linear(tiles(pixels, SIZE.width, PATCH), 'embeddings.patch_embedding');
  const positions = tf.tile(weights['embeddings.position_embedding.weight'], [batch, 1]);
  const patches = norm(encode(layers, tf.add(tokens, positions), batch), 'post_layernorm');

  const probes = tf.tile(tf.reshape(weights['head.probe'], [1, WIDTH]), [batch, 1]);
  const matrices = tf.split(weights['head.attention.in_proj_weight'], 3);
  const biases = tf.split(weights['head.attention.in_proj_bias'], 3);
  const [query, key, value] = [probes, patches, patches].map((input, part) =>
    dense(input, matrices[part], biases[part]),
  );
  const pooled = linear(attention(query, key, value, batch, SIGLIP_SHAPE.heads), 'head.attention.out_proj');
  return [
    tf.reshape(patches, [batch, PATCHES, PATCHES, WIDTH]),
    tf.add(pooled, feedForward(layers, norm(pooled, 'head.layernorm'), 'head.mlp')),
  ];
}

/** G, R_GR over a 4 × 4 grid, and the patch tokens, from which R_GR over any boxes can be pooled later. */
export const siglipExtractor: Extractor = {
  name: 'siglip-base-patch16-224',
  version: 1,
  gives: { siglip: [1, WIDTH], 'siglip-grid': [REGIONS, WIDTH], 'siglip-patches': [PATCHES ** 2, WIDTH] },
  async open() {
    const network = networkOf('SigLIP', await loadWeights(SIGLIP_IMAGE_WEIGHTS), forward);
    const run = (photos: Pixels[]): Features[] => {
      const [patches, embedding] = network.run(photos);
      return tf.unstack(patches).map((own, photo) => ({
        siglip: tf.slice(embedding, photo, 1).dataSync<'float32'>(),
        'siglip-grid': poolOver(own, GRID).dataSync<'float32'>(),
        'siglip-patches': own.dataSync<'float32'>(),
      }));
    };
    const queue = batched(PHOTOS_AT_ONCE, (photos: Pixels[]) => tidyValues(() => run(photos)));
    return {
      prepare: async (photo) => queue(await decodePhoto(photo, SIZE)),
      dispose: network.dispose,
    };
  },
};

/** R_GR at almost no cost: the photo's patch tokens, pooled over DETR's boxes. */
export const siglipBoxesExtractor: Extractor = {
  name: 'siglip-boxes',
  version: 1,
  gives: { 'siglip-boxes': [REGIONS, WIDTH] },
  needs: ['siglip-patches', 'detr-boxes'],
  async open(): Promise<OpenExtractor> {
    await ready();
    const run = (needed: Features): Features => {
      const patches = tf.tensor(needed['siglip-patches'], [PATCHES, PATCHES, WIDTH]);
      return { 'siglip-boxes': poolOver(patches, boxesIn(needed['detr-boxes'])).dataSync<'float32'>() };
    };
    return { prepare: async (_, needed) => () => tidyValues(() => run(needed)), dispose() {} };
  },
};

/** R_GR as in the paper, and 16 times dearer than G: the embedding of each of DETR's boxes, cut out. */
export const siglipCropsExtractor: Extractor = {
  name: 'siglip-base-patch16-224-crops',
  version: 1,
  gives: { 'siglip-crops': [REGIONS, WIDTH] },
  needs: ['detr-boxes'],
  async open() {
    const network = networkOf('SigLIP', await loadWeights(SIGLIP_IMAGE_WEIGHTS), forward);
    return {
      async prepare(photo, needed) {
        const crops = await decodeCrops(photo, boxesIn(needed['detr-boxes']), SIZE);
        return () => ({ 'siglip-crops': tidyValues(() => network.run(crops)[1].dataSync<'float32'>()) });
      },
      dispose: network.dispose,
    };
  },
};
