/** SmolVLM (Marafioti et al. 2025): its files, and its vision half, which turns a photo into 64 tokens for its decoder. */
import { mkdirSync, statfsSync } from 'node:fs';
import { totalmem } from 'node:os';
import * as tf from '@tensorflow/tfjs';
import { UserError } from '../io/errors';
import { findHubFile, hubFile, type HubFile } from '../io/hub';
import { cachePath } from '../io/paths';
import { readPinnedJson } from '../io/pinned';
import { project } from '../tensor/frozen';
import { tidyValues } from '../tensor/tidy';
import { decodePhoto } from './decode';
import type { Extractor } from './extractor';
import { layersOf, loadWeights, networkOf, type Weights } from './pretrained';
import { encode, tiles } from './siglip';

type Part = 'model.vision_model.' | 'model.connector.' | 'model.text_model.' | 'lm_head.';

/** One model of the family, as published. */
export interface Base {
  model: string;
  revision: string;
  sha256: Record<'config.json' | 'tokenizer.json' | 'model.safetensors', string>;
  crc32: Record<Part, number>;
  /** Of a photo's tokens. A store needs this before anything is downloaded; all other sizes come from the config. */
  shape: readonly [number, number];
  /** Each takes two bytes in the file, and four in memory. */
  parameters: number;
}

/** Beside the weights: Node, TensorFlow, and a photo's activations. */
const WORKING_BYTES = 1e9;
const TOKENIZER = '5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a';

/** By the name of the prompted model, which is that of its feature too. */
export const BASES: Record<string, Base> = {
  'smolvlm-256m': {
    model: 'HuggingFaceTB/SmolVLM-256M-Instruct',
    revision: 'd039ab0d4b9311b617e8ffec1d06c8464364aeb3',
    sha256: {
      'config.json': 'b70fb4bfde88df9eeebc9d8ff523733b8bf70d6c9b06c610325960e06ae9db52',
      'tokenizer.json': TOKENIZER,
      'model.safetensors': '74dea5904032e5ae99a2e0eef5179e6ac0f1dedc3ab0c7c2a5d4d387c843203e',
    },
    crc32: {
      'model.vision_model.': 3372534450,
      'model.connector.': 3095449508,
      'model.text_model.': 3974615997,
      'lm_head.': 3567104634,
    },
    shape: [64, 576],
    parameters: 257e6,
  },
  'smolvlm-500m': {
    model: 'HuggingFaceTB/SmolVLM-500M-Instruct',
    revision: '753c1752602b5e739af7a7fa6947a635051897a3',
    sha256: {
      'config.json': 'daacbbca6af3c34e50466c72aed2df4553a08084f6a0551d4ae420a241cb66c6',
      'tokenizer.json': TOKENIZER,
      'model.safetensors': 'd05b567eeaf534e83d375551f068ed57b5f52d37c657197f644af5ef9db091a2',
    },
    crc32: {
      'model.vision_model.': 1510906252,
      'model.connector.': 525095774,
      'model.text_model.': 3529446311,
      'lm_head.': 3365455587,
    },
    shape: [64, 960],
    parameters: 508e6,
  },
};

/** What we read of config.json. */
export interface Config {
  scale_factor: number;
  vision_config: { image_size: number; patch_size: number; num_attention_heads: number; layer_norm_eps: number };
  text_config: Record<
    `num_${'hidden_layers' | 'attention_heads' | 'key_value_heads'}` | 'head_dim' | 'rope_theta' | 'rms_norm_eps',
    number
  >;
}

export function fileOf({ model, revision, sha256 }: Base, file: keyof Base['sha256']): HubFile {
  return { model, revision, file, sha256: sha256[file] };
}

export const filesOf = (base: Base): HubFile[] =>
  Object.keys(base.sha256).map((file) => fileOf(base, file as keyof Base['sha256']));

/** In bytes: the machine's, or its container's. */
export const memoryLimit = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity);

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;

/** Its config, once all its files are here. What the machine lacks is said before any of them is fetched or read. */
export async function openBase(base: Base): Promise<Config> {
  const [memory, neededMemory] = [memoryLimit(), 4 * base.parameters + WORKING_BYTES];
  if (memory < neededMemory)
    throw new UserError(
      `${base.model} needs ${gigabytes(neededMemory)} of memory, and this process may have ${gigabytes(memory)}. The model "shipped" is smaller.`,
    );
  const size = 2 * base.parameters;
  if (!findHubFile(fileOf(base, 'model.safetensors'))) {
    mkdirSync(cachePath(), { recursive: true });
    const { bavail, bsize } = statfsSync(cachePath());
    if (bavail * bsize < size)
      throw new UserError(
        `${base.model} needs ${gigabytes(size)} of disk, and ${cachePath()} has ${gigabytes(bavail * bsize)} free. Make room, or set GUIDED_CAPTIONING_CACHE to another folder.`,
      );
  }
  for (const file of filesOf(base))
    await hubFile(file).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(
        `${error.message} The model's files are ${Object.keys(base.sha256).join(', ')}: ${gigabytes(size)} in all.`,
      );
    });
  return (await readPinnedJson(fileOf(base, 'config.json'))) as Config;
}

export const loadPart = (base: Base, part: Part): Promise<Weights> =>
  loadWeights({ ...fileOf(base, 'model.safetensors'), crc32: base.crc32[part] }, part);

/** Pixels from 0 to 255 → [token, width]. The second tiling is the paper's "pixel shuffle". */
function forward({ vision_config: sizes, scale_factor }: Config, weights: Weights, pixels: tf.Tensor): tf.Tensor {
  const layers = layersOf(weights, { heads: sizes.num_attention_heads, epsilon: sizes.layer_norm_eps });
  const patches = tiles(tf.sub(tf.div(pixels, 127.5), 1), sizes.image_size, sizes.patch_size);
  const embedded = layers.linear(patches, 'embeddings.patch_embedding');
  const encoded = encode(layers, tf.add(embedded, weights['embeddings.position_embedding.weight']), 1);
  const grouped = tiles(layers.norm(encoded, 'post_layernorm'), sizes.image_size / sizes.patch_size, scale_factor);
  return project(grouped, weights['modality_projection.proj.weight']);
}

/** The photo is stretched to one tile, as by the model's own processor with `do_image_splitting=False`. */
export function smolvlmExtractor(name: string): Extractor {
  const base = BASES[name];
  return {
    name,
    version: 1,
    gives: { [name]: base.shape },
    async open() {
      const config = await openBase(base);
      const weights = {
        ...(await loadPart(base, 'model.vision_model.')),
        ...(await loadPart(base, 'model.connector.')),
      };
      const network = networkOf('SmolVLM', weights, (own, pixels) => [forward(config, own, pixels)], 1);
      const side = config.vision_config.image_size;
      return {
        async prepare(photo) {
          const pixels = await decodePhoto(photo, { width: side, height: side }, 'lanczos3');
          return () => ({ [name]: tidyValues(() => network.run([pixels])[0].dataSync<'float32'>()) });
        },
        dispose: network.dispose,
      };
    },
  };
}
