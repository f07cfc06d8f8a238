/** SigLIP's text half: a text → an embedding in the same space as a photo's. */
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import * as tf from '@tensorflow/tfjs';
import type { HubFile } from '../io/hub';
import { readPinnedJson } from '../io/pinned';
import { tidyValues } from '../tensor/tidy';
import { layersOf, loadWeights, type Weights, type WeightsFile } from './pretrained';
import { encode, SIGLIP, SIGLIP_SHAPE } from './siglip';

export const SIGLIP_TEXT_WEIGHTS: WeightsFile = {
  ...SIGLIP,
  file: 'model.safetensors',
  prefix: 'text_model.',
  crc32: 3249652766,
  sha256: '9acb307b04715595d6882ff2b964de10211d0c5bbb41841d8d36d827bf13a72f',
};

export const SIGLIP_TOKENIZER: HubFile = {
  ...SIGLIP,
  file: 'tokenizer.json',
  sha256: 'c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920',
};

/** SigLIP was trained on texts filled to 64 tokens with the end token, and attends to that filling too. */
const [LENGTH, END] = [64, 1];
/** A character outside the vocabulary is spelled in bytes, whose ids follow those of the three special tokens. */
const [UNKNOWN, FIRST_BYTE] = [2, 3];
const BATCH = 8;

export type OnProgress = (done: number, total: number) => void;

/** A text → its 64 token ids. A longer text is cut. */
export async function openTokenizer(): Promise<(text: string) => number[]> {
  const { Tokenizer } = await import('@huggingface/tokenizers');
  const tokenizer: { encode(text: string): { ids: number[]; tokens: string[] } } = new Tokenizer(
    await readPinnedJson(SIGLIP_TOKENIZER),
    {},
  );
  return (text) => {
    // tokenizer.json removes all ASCII punctuation but these three; Python's SiglipTokenizer removes them as well.
    const { ids, tokens } = tokenizer.encode(text.replace(/[/<>]/g, ''));
    const bytesOf = (token: string): number[] => [...Buffer.from(token)].map((byte) => FIRST_BYTE + byte);
    const spelled = ids.flatMap((id, index) => (id === UNKNOWN ? bytesOf(tokens[index]) : id)).slice(0, LENGTH - 1);
    return Array.from({ length: LENGTH }, (_, position) => spelled[position] ?? END);
  };
}

/** Token ids, [batch, 64] → embeddings, [batch, 768], read off the last token. */
function forward(weights: Weights, ids: number[][]): tf.Tensor {
  const layers = layersOf(weights, SIGLIP_SHAPE);
  const words = tf.gather(weights['embeddings.token_embedding.weight'], tf.tensor(ids, undefined, 'int32'));
  const tokens = tf.add(words, weights['embeddings.position_embedding.weight']);
  const encoded = encode(layers, tf.reshape(tokens, [-1, SIGLIP_SHAPE.width]), ids.length);
  const lastRows = ids.map((_, text) => (text + 1) * LENGTH - 1);
  return layers.linear(layers.norm(tf.gather(encoded, lastRows), 'final_layer_norm'), 'head');
}

export interface TextEncoder {
  /** Each text's embedding, in order. Texts with the same tokens are embedded once. */
  embed(texts: readonly string[], onProgress?: OnProgress): Promise<Float32Array[]>;
  dispose(): void;
}

export async function openTextEncoder(): Promise<TextEncoder> {
  const tokenize = await openTokenizer();
  const weights = await loadWeights(SIGLIP_TEXT_WEIGHTS);
  return {
    async embed(texts, onProgress) {
      const keys = texts.map((text) => tokenize(text).join());
      const distinct = [...new Set(keys)];
      const embeddings = new Map<string, Float32Array>();
      for (let start = 0; start < distinct.length; start += BATCH) {
        const batch = distinct.slice(start, start + BATCH);
        const ids = batch.map((key) => key.split(',').map(Number));
        const rows = tidyValues(() => forward(weights, ids).arraySync() as number[][]);
        batch.forEach((key, row) => embeddings.set(key, Float32Array.from(rows[row])));
        onProgress?.(embeddings.size, distinct.length);
        await yieldToEvents();
      }
      return keys.map((key) => embeddings.get(key) as Float32Array);
    },
    dispose: () => tf.dispose(weights),
  };
}

/** For texts that come all at once: the weights are freed afterwards. */
export async function embedTexts(texts: readonly string[], onProgress?: OnProgress): Promise<Float32Array[]> {
  if (texts.length === 0) return [];
  const encoder = await openTextEncoder();
  return encoder.embed(texts, onProgress).finally(encoder.dispose);
}
