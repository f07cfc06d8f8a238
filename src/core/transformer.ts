/**
 * The paper's section 3: a Transformer whose encoder reads G, R_GR, R_FRCNN and T as one sequence, and whose decoder
 * writes the caption. Activations are matrices with a row per token; each block normalizes its input.
 */
import * as tf from '@tensorflow/tfjs';
import { attend, attentionWeights, denseHeads, joinHeads } from '../tensor/attention';
import { dense, denseCrossEntropy, layerNorm, logOf, lookUp, relu } from '../tensor/ops';
import type { Batch } from './batch';
import { withCopying } from './copying';
import type { ImageInput } from './examples';
import { sumOverCaption } from './model';
import type { ModelSettings } from './settings';

export interface Network {
  settings: ModelSettings;
  weights: Record<string, tf.Tensor>;
  /** Given while training. */
  dropout?: (x: tf.Tensor) => tf.Tensor;
  /** Is shown each block's output, and each attention's weights. */
  watch?: (name: string, x: tf.Tensor) => void;
}

/** What an attention block looks at: [example, head, key, depth], and a bias that hides some of the keys. */
export type Memory = { key: tf.Tensor; value: tf.Tensor; bias?: tf.Tensor };

const HIDDEN = -1e9;

const drop = ({ dropout }: Network, x: tf.Tensor): tf.Tensor => (dropout ? dropout(x) : x);
const shown = ({ watch }: Network, name: string, x: tf.Tensor): tf.Tensor => (watch?.(name, x), x);
const linear = ({ weights }: Network, name: string, x: tf.Tensor): tf.Tensor =>
  dense(x, weights[`${name}.weight`], weights[`${name}.bias`]);
const norm = ({ weights }: Network, name: string, x: tf.Tensor): tf.Tensor =>
  layerNorm(x, weights[`${name}.norm.gain`], weights[`${name}.norm.bias`]);

/** x + dropout(sublayer(norm(x))) */
function residual(network: Network, name: string, x: tf.Tensor, sublayer: (x: tf.Tensor) => tf.Tensor): tf.Tensor {
  const change = linear(network, `${name}.output`, sublayer(norm(network, name, x)));
  return shown(network, name, tf.add(x, drop(network, change)));
}

function feedForward(network: Network, name: string, x: tf.Tensor): tf.Tensor {
  return residual(network, name, x, (input) => drop(network, relu(linear(network, `${name}.inner`, input))));
}

/** The queries, keys or values that the block `name` makes of `x`, which holds `batch` sequences. */
function project(
  { settings, weights }: Network,
  name: string,
  parts: string[],
  x: tf.Tensor,
  batch: number,
): tf.Tensor[] {
  const layers = parts.map((part) => [weights[`${name}.${part}.weight`], weights[`${name}.${part}.bias`]]);
  return denseHeads(x, layers, batch, settings.heads); // Each [sequence, head, position, depth].
}

function lookAt(network: Network, name: string, query: tf.Tensor, { key, value, bias }: Memory): tf.Tensor {
  network.watch?.(`${name}.attention`, attentionWeights(query, key, bias)); // [example, head, query, key]
  return joinHeads(attend(query, key, value, bias));
}

/** `recall` says what the block sees, given the keys and values of `x` itself. */
function selfAttention(
  network: Network,
  name: string,
  x: tf.Tensor,
  batch: number,
  recall: (own: Memory) => Memory,
): tf.Tensor {
  return residual(network, name, x, (input) => {
    const [query, key, value] = project(network, name, ['query', 'key', 'value'], input, batch);
    return lookAt(network, name, query, recall({ key, value }));
  });
}

function crossAttention(network: Network, name: string, x: tf.Tensor, memory: Memory): tf.Tensor {
  return residual(network, name, x, (input) => {
    const [query] = project(network, name, ['query'], input, memory.key.shape[0]);
    return lookAt(network, name, query, memory);
  });
}

/** Sines and cosines of the positions from `first` on (Vaswani et al. 2017, section 3.5): [length, width]. */
function positions(first: number, length: number, width: number): tf.Tensor {
  const values = new Float32Array(length * width).map((_, index) => {
    const [position, channel] = [first + Math.floor(index / width), index % width];
    return Math.sin(position / 10_000 ** ((channel - (channel % 2)) / width) + ((channel % 2) * Math.PI) / 2);
  });
  return tf.tensor2d(values, [length, width]);
}

/** Guide and caption share this embedding (section 3.2): [example, position] → [example, position, width]. */
function embedText({ settings: { width }, weights }: Network, subtokens: tf.Tensor, first = 0): tf.Tensor {
  const [batch, length] = subtokens.shape as number[];
  const rows = tf.mul(lookUp(weights.embedding, tf.reshape(subtokens, [-1])), Math.sqrt(width));
  return tf.add(tf.reshape(rows, [batch, length, width]), positions(first, length, width));
}

/** The trainable fully-connected network of one feature type (FC in figure 2): → [example, region, width]. */
function embedImage(network: Network, { name, shape: [regions, depth] }: ImageInput, values: tf.Tensor): tf.Tensor {
  const { settings, weights } = network;
  const prefix = `features.${name}`;
  let x = linear(network, `${prefix}.0`, drop(network, tf.reshape(values, [-1, depth])));
  for (let layer = 1; layer < settings.featureLayers; layer++) x = linear(network, `${prefix}.${layer}`, relu(x));
  x = tf.reshape(norm(network, prefix, x), [-1, regions, settings.width]);
  return regions > 1 ? tf.add(x, weights[`${prefix}.position`]) : x;
}

export type EncoderInput = Pick<Batch, 'features' | 'guides' | 'guideMask'>;

/** Section 3.1. Returns the encoder's output as each decoder layer's cross-attention sees it. */
export function encode(network: Network, { features, guides, guideMask }: EncoderInput): Memory[] {
  const { images, guided, layers, width } = network.settings;
  const batch = guides.shape[0];
  const parts = images.map((input) => shown(network, input.name, embedImage(network, input, features[input.name])));
  let bias: tf.Tensor | undefined; // [example, 1, 1, key]
  if (guided) {
    const regions = images.reduce((sum, { shape }) => sum + shape[0], 0);
    const hidden = tf.concat([tf.zeros([batch, regions]), tf.mul(tf.sub(1, guideMask), HIDDEN)], 1);
    bias = tf.reshape(hidden, [batch, 1, 1, -1]);
    parts.push(shown(network, 'T', embedText(network, guides)));
  }

  let x = shown(network, 'encoder.input', drop(network, tf.reshape(tf.concat(parts, 1), [-1, width])));
  for (let layer = 0; layer < layers; layer++) {
    x = selfAttention(network, `encoder.${layer}.self`, x, batch, (own) => ({ ...own, bias }));
    x = feedForward(network, `encoder.${layer}.feedForward`, x);
  }
  const output = shown(network, 'encoder.output', norm(network, 'encoder', x));
  return Array.from({ length: layers }, (_, layer) => {
    const [key, value] = project(network, `decoder.${layer}.cross`, ['key', 'value'], output, batch);
    return { key, value, bias };
  });
}

/** Each [sequence, position]. An example may have several sequences, side by side: its beams. */
export type DecoderInput = Pick<Batch, 'subtokens' | 'guideStage' | 'guideNext'>;

/**
 * Section 3.2: for each subtoken, the state from which the next is chosen, [row, width]. `first` is the position of
 * the first subtoken, and `recall` says what a layer's self-attention sees.
 */
export function decode(
  network: Network,
  encoded: Memory[],
  { subtokens, guideStage }: DecoderInput,
  first: number,
  recall: (own: Memory, layer: number) => Memory,
): tf.Tensor {
  const { settings, weights } = network;
  let x = tf.reshape(embedText(network, subtokens, first), [-1, settings.width]);
  if (settings.copy) x = tf.add(x, lookUp(weights['copy.stage'], tf.reshape(guideStage, [-1])));
  x = shown(network, 'decoder.input', drop(network, x));
  encoded.forEach((memory, layer) => {
    x = selfAttention(network, `decoder.${layer}.self`, x, subtokens.shape[0], (own) => recall(own, layer));
    x = crossAttention(network, `decoder.${layer}.cross`, x, memory);
    x = feedForward(network, `decoder.${layer}.feedForward`, x);
  });
  return shown(network, 'decoder.output', norm(network, 'decoder', x));
}

/** The decoder's states for whole captions at once. A position sees itself and those before it. */
function teacherForced(network: Network, batch: Batch): tf.Tensor {
  const order = [...Array(batch.subtokens.shape[1]).keys()];
  const future = tf.tensor2d(order.map((query) => order.map((key) => (key > query ? HIDDEN : 0))));
  return decode(network, encode(network, batch), batch, 0, (own) => ({ ...own, bias: future }));
}

/** The output layer is the embedding again: states → [row, subtoken]. */
const logitsOf = ({ weights }: Network, states: tf.Tensor): tf.Tensor =>
  dense(states, weights.embedding, weights['output.bias']);

/** p(next subtoken): [row, subtoken]. */
export function nextProbabilities(network: Network, states: tf.Tensor, { guideNext }: DecoderInput): tf.Tensor {
  const { copy, subtokens } = network.settings;
  const generated = tf.softmax(logitsOf(network, states));
  if (!copy) return generated;
  const [ids, gate] = [tf.range(0, subtokens, 1, 'int32'), linear(network, 'copy.gate', states)];
  return withCopying(generated, ids, gate, tf.reshape(guideNext, [-1, 1]));
}

/** [example, position, subtoken]. With copying, they are the logarithms of the mixture. */
export function captionLogits(network: Network, batch: Batch): tf.Tensor {
  const states = teacherForced(network, batch);
  const logits = network.settings.copy ? logOf(nextProbabilities(network, states, batch)) : logitsOf(network, states);
  return tf.reshape(logits, [...batch.labels.shape, -1]);
}

/** Equation 1: −Σ log p(subtoken | the subtokens before it, image, guide), for each example. */
export function captionLosses(network: Network, batch: Batch): tf.Tensor {
  const { settings, weights } = network;
  const states = teacherForced(network, batch);
  const losses = denseCrossEntropy(states, weights.embedding, weights['output.bias'], tf.reshape(batch.labels, [-1]));
  if (!settings.copy) return sumOverCaption(losses, batch);
  const [generated, labels, next] = [tf.exp(tf.neg(losses)), batch.labels, batch.guideNext].map((x) =>
    tf.reshape(x, [-1, 1]),
  );
  return sumOverCaption(
    tf.neg(logOf(withCopying(generated, labels, linear(network, 'copy.gate', states), next))),
    batch,
  );
}
