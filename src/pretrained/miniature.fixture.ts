/** A SmolVLM of a few thousand random weights, in the published files' layout. */
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { seeded } from '../io/random';
import { type NamedArray, sizeOf, writeSafetensors } from '../io/safetensors';
import { addExtractor } from '../vision/registry';
import { type Base, BASES, smolvlmExtractor } from '../vision/smolvlm';

export const SIDE = 16;
const MARKS = '<|im_start|> <|im_end|> <global-img> <fake_token_around_image> <image> <end_of_utterance>'.split(' ');
const SUBTOKENS = 256 + MARKS.length;

const CONFIG = {
  ...{ model_type: 'idefics3', scale_factor: 2, image_token_id: 260, tie_word_embeddings: false },
  vision_config: {
    ...{ image_size: SIDE, patch_size: 4, num_attention_heads: 2, layer_norm_eps: 1e-6 },
    ...{ hidden_size: 8, intermediate_size: 16, num_hidden_layers: 12 },
  },
  text_config: {
    ...{ num_hidden_layers: 3, num_attention_heads: 6, num_key_value_heads: 2, head_dim: 4, hidden_size: 24 },
    ...{ model_type: 'llama', intermediate_size: 32, vocab_size: SUBTOKENS, rope_theta: 100, rms_norm_eps: 1e-5 },
  },
};

/** GPT-2's characters for the bytes, with no merges: a subtoken's id is its byte. */
function tokenizerFile(): object {
  let spare = 256;
  const isShown = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  const bytes = Array.from({ length: 256 }, (_, byte) => [String.fromCharCode(isShown(byte) ? byte : spare++), byte]);
  const byteLevel = { type: 'ByteLevel', add_prefix_space: false, trim_offsets: true, use_regex: true };
  return {
    ...{ normalizer: null, pre_tokenizer: byteLevel, post_processor: null, decoder: byteLevel },
    added_tokens: MARKS.map((content, place) => ({ id: 256 + place, content, special: true })),
    model: { type: 'BPE', vocab: Object.fromEntries(bytes), merges: [] },
  };
}

function weights(): Record<string, NamedArray> {
  const all: Record<string, NamedArray> = {};
  const add = (name: string, ...shape: number[]): void => {
    const [random, scale] = [seeded(name), shape.length > 1 ? 4 / Math.sqrt(sizeOf(shape.slice(1))) : 0.5];
    const values = new Float32Array(sizeOf(shape)).map(() => +/norm\d?\.weight/.test(name) + (random() - 0.5) * scale);
    all[name] = { shape, values };
  };
  const vision = (name: string, ...shape: number[]): void => {
    add(`model.vision_model.${name}.weight`, ...shape);
    add(`model.vision_model.${name}.bias`, shape[0]);
  };
  const text = (name: string, ...shape: number[]): void => add(`model.text_model.${name}.weight`, ...shape);
  for (let layer = 0; layer < 12; layer++) {
    for (const part of ['q', 'k', 'v', 'out']) vision(`encoder.layers.${layer}.self_attn.${part}_proj`, 8, 8);
    for (const [name, shape] of Object.entries({
      layer_norm1: [8],
      layer_norm2: [8],
      'mlp.fc1': [16, 8],
      'mlp.fc2': [8, 16],
    }))
      vision(`encoder.layers.${layer}.${name}`, ...shape);
  }
  vision('embeddings.patch_embedding', 8, 3, 4, 4);
  vision('post_layernorm', 8);
  add('model.vision_model.embeddings.position_embedding.weight', 16, 8);
  add('model.connector.modality_projection.proj.weight', 24, 32);
  for (const layer of ['layers.0', 'layers.1', 'layers.2']) {
    for (const [part, rows] of Object.entries({ q: 24, k: 8, v: 8, o: 24 }))
      text(`${layer}.self_attn.${part}_proj`, rows, 24);
    for (const part of ['gate', 'up']) text(`${layer}.mlp.${part}_proj`, 32, 24);
    text(`${layer}.mlp.down_proj`, 24, 32);
    for (const part of ['input', 'post_attention']) text(`${layer}.${part}_layernorm`, 24);
  }
  text('embed_tokens', SUBTOKENS, 24);
  text('norm', 24);
  add('lm_head.weight', SUBTOKENS, 24);
  return all;
}

/** Writes it where GUIDED_CAPTIONING_MODELS=`folder` finds it, and makes it known as the base `miniature`. */
export async function addMiniature(folder: string): Promise<Base> {
  const [model, tensors] = ['test/miniature', weights()];
  mkdirSync(join(folder, model), { recursive: true });
  await writeSafetensors(join(folder, model, 'model.safetensors'), tensors, { format: 'pt' });
  const write = (file: string, content: object): string => {
    writeFileSync(join(folder, model, file), JSON.stringify(content));
    return createHash('sha256').update(JSON.stringify(content)).digest('hex');
  };
  const checksum = (part: string): number =>
    Object.keys(tensors)
      .filter((name) => name.startsWith(part))
      .sort()
      .reduce((sum, name) => crc32(tensors[name].values, crc32(`${name} ${tensors[name].shape}`, sum)), 0);
  const parts = Object.keys(BASES['smolvlm-256m'].crc32).map((part) => [part, checksum(part)]);
  const sha256 = {
    'config.json': write('config.json', CONFIG),
    'tokenizer.json': write('tokenizer.json', tokenizerFile()),
    'model.safetensors': '',
  };
  BASES.miniature = {
    model,
    revision: 'one',
    sha256,
    crc32: Object.fromEntries(parts),
    shape: [4, 24],
    parameters: 4e4,
  };
  addExtractor(smolvlmExtractor('miniature'));
  return BASES.miniature;
}
