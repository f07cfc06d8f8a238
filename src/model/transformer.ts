/**
 * The paper's section 3: a Transformer whose encoder reads G, R_GR, R_FRCNN and T as one sequence, and whose decoder
 * writes the caption. Activations are matrices with a row per token; each block normalizes its input.
 */
import * as tf from '@tensorflow/tfjs';
import { attend, attentionWeights, joinHeads, splitHeads } from '../tensor/attention';
import { dense, denseCrossEntropy, denseOnData, layerNorm, lookUp, relu } from '../tensor/ops';
import type { Weights } from '../tensor/parameters';
import { END, PADDING, START } from '../text/vocabulary';
import { copyState, type CopyState, lossWithCopying } from './copying';
import type { ImageInput, ModelSettings } from './settings';

export interface Network {
  settings: ModelSettings;
  weights: Weights;
  /** Given while training. */
  dropout?: (x: tf.Tensor) => tf.Tensor;
  /** Is shown each attention block's weights, [example, head, query, key]. */
  watch?: (block: string, weights: tf.Tensor) => void;
}

export interface Inputs {
  /** Each example's guide as subtokens; empty for none. */
  guides: number[][];
  /** For each image input by name, the values of [example, region, width]. */
  features: Record<string, Float32Array>;
}

export interface Batch extends Inputs {
  captions: number[][];
}

/** What an attention block looks at: [example, head, key, depth], and a bias that hides some of the keys. */
export type Memory = { key: tf.Tensor; value: tf.Tensor; bias?: tf.Tensor };

const HIDDEN = -1e9;

const drop = ({ dropout }: Network, x: tf.Tensor): tf.Tensor => (dropout ? dropout(x) : x);
const linear = ({ weights }: Network, name: string, x: tf.Tensor): tf.Tensor =>
  dense(x, weights[`${name}.weight`], weights[`${name}.bias`]);
const norm = ({ weights }: Network, name: string, x: tf.Tensor): tf.Tensor =>
  layerNorm(x, weights[`${name}.norm.gain`], weights[`${name}.norm.bias`]);

/** x + dropout(sublayer(norm(x))) */
function residual(network: Network, name: string, x: tf.Tensor, sublayer: (x: tf.Tensor) => tf.Tensor): tf.Tensor {
  return tf.add(x, drop(network, linear(network, `${name}.output`, sublayer(norm(network, name, x)))));
}

function feedForward(network: Network, name: string, x: tf.Tensor): tf.Tensor {
  return residual(network, name, x, (input) => drop(network, relu(linear(network, `${name}.inner`, input))));
}

/** The keys and values that the attention block `name` makes of `x`, which holds `batch` sequences. */
function memoryOf(network: Network, name: string, x: tf.Tensor, batch: number, bias?: tf.Tensor): Memory {
  const project = (part: string): tf.Tensor =>
    splitHeads(linear(network, `${name}.${part}`, x), batch, network.settings.heads);
  return { key: project('key'), value: project('value'), bias };
}

function attention(network: Network, name: string, x: tf.Tensor, recall: (input: tf.Tensor) => Memory): tf.Tensor {
  return residual(network, name, x, (input) => {
    const { key, value, bias } = recall(input);
    const query = splitHeads(linear(network, `${name}.query`, input), key.shape[0], network.settings.heads);
    network.watch?.(name, attentionWeights(query, key, bias));
    return joinHeads(attend(query, key, value, bias));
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

function padded(sequences: number[][]): number[][] {
  const length = Math.max(...sequences.map((sequence) => sequence.length));
  return sequences.map((sequence) => Array.from({ length }, (_, index) => sequence[index] ?? PADDING));
}

/** Guide and caption share this embedding (section 3.2): [example, position] → [example, position, width]. */
function embedText({ settings: { width }, weights }: Network, subtokens: number[][], first = 0): tf.Tensor {
  const rows = tf.mul(lookUp(weights.embedding, tf.tensor1d(subtokens.flat(), 'int32')), Math.sqrt(width));
  return tf.add(tf.reshape(rows, [subtokens.length, -1, width]), positions(first, subtokens[0].length, width));
}

/** The trainable fully-connected network of one feature type (FC in figure 2): → [example, region, width]. */
function embedImage(network: Network, { name, shape: [regions, depth] }: ImageInput, values: Float32Array): tf.Tensor {
  const { settings, weights } = network;
  const prefix = `features.${name}`;
  const data = drop(network, tf.tensor2d(values, [values.length / depth, depth]));
  let x = denseOnData(data, weights[`${prefix}.0.weight`], weights[`${prefix}.0.bias`]);
  for (let layer = 1; layer < settings.featureLayers; layer++) x = linear(network, `${prefix}.${layer}`, relu(x));
  x = tf.reshape(norm(network, prefix, x), [-1, regions, settings.width]);
  return regions > 1 ? tf.add(x, weights[`${prefix}.position`]) : x;
}

/** Section 3.1. Returns the encoder's output as each decoder layer's cross-attention sees it. */
export function encode(network: Network, { guides, features }: Inputs): Memory[] {
  const { images, guided, layers, width } = network.settings;
  const batch = guides.length;
  const parts = images.map((input) => embedImage(network, input, features[input.name]));
  let bias: tf.Tensor | undefined; // [example, 1, 1, key]
  if (guided) {
    const subtokens = padded(guides.map((guide) => [...guide, END])); // END alone stands for no guide.
    const regions = images.flatMap(({ shape }) => Array<number>(shape[0]).fill(0));
    const hidden = subtokens.flatMap((row) => [...regions, ...row.map((id) => (id === PADDING ? HIDDEN : 0))]);
    bias = tf.tensor(hidden, [batch, 1, 1, hidden.length / batch]);
    parts.push(embedText(network, subtokens));
  }

  let x = drop(network, tf.reshape(tf.concat(parts, 1), [-1, width]));
  for (let layer = 0; layer < layers; layer++) {
    const name = `encoder.${layer}.self`;
    x = attention(network, name, x, (input) => memoryOf(network, name, input, batch, bias));
    x = feedForward(network, `encoder.${layer}.feedForward`, x);
  }
  const output = norm(network, 'encoder', x);
  return Array.from({ length: layers }, (_, layer) => memoryOf(network, `decoder.${layer}.cross`, output, batch, bias));
}

export interface DecoderInput {
  /** [sequence, position]. An example may have several sequences, side by side: its beams. */
  subtokens: number[][];
  /** For each subtoken in turn, if the model copies. */
  copyStates?: CopyState[];
  /** The position of the first subtoken. */
  first: number;
  /** What a layer's self-attention sees, given the keys and values of `subtokens`. */
  recall(layer: number, own: Memory): Memory;
}

/** Section 3.2. For each subtoken, the state from which the next is chosen, [row, width], and the copy gate's logit. */
export function decode(
  network: Network,
  encoded: Memory[],
  { subtokens, copyStates, first, recall }: DecoderInput,
): { output: tf.Tensor; gate?: tf.Tensor } {
  const { settings, weights } = network;
  let x = tf.reshape(embedText(network, subtokens, first), [-1, settings.width]);
  const stages = copyStates?.map(({ stage }) => stage);
  if (stages) x = tf.add(x, lookUp(weights['copy.stage'], tf.tensor1d(stages, 'int32')));
  x = drop(network, x);
  encoded.forEach((memory, layer) => {
    const name = `decoder.${layer}.self`;
    x = attention(network, name, x, (input) => recall(layer, memoryOf(network, name, input, subtokens.length)));
    x = attention(network, `decoder.${layer}.cross`, x, () => memory);
    x = feedForward(network, `decoder.${layer}.feedForward`, x);
  });
  const output = norm(network, 'decoder', x);
  return { output, gate: copyStates && tf.reshape(linear(network, 'copy.gate', output), [-1]) };
}

/** The output layer is the embedding again: [row, width] → [row, subtokens]. */
export function logitsOf({ weights }: Network, output: tf.Tensor): tf.Tensor {
  return dense(output, weights.embedding, weights['output.bias']);
}

/** Equation 1: −log p(caption | image, guide) for each example. */
export function captionLosses(network: Network, batch: Batch): tf.Tensor {
  const subtokens = padded(batch.captions.map((caption) => [START, ...caption]));
  const labels = padded(batch.captions.map((caption) => [...caption, END])).flat();
  const order = subtokens[0].map((_, position) => position);
  const future = tf.tensor2d(order.map((query) => order.map((key) => (key > query ? HIDDEN : 0))));
  const copyStates = network.settings.copy
    ? batch.captions.flatMap((caption, example) =>
        order.map((count) => copyState(batch.guides[example], caption.slice(0, count))),
      )
    : undefined;
  const recall = (_: number, own: Memory): Memory => ({ ...own, bias: future });
  const { output, gate } = decode(network, encode(network, batch), { subtokens, copyStates, first: 0, recall });

  let losses = denseCrossEntropy(output, network.weights.embedding, network.weights['output.bias'], labels);
  if (gate && copyStates) losses = lossWithCopying(losses, gate, copyStates, labels);
  const counted = tf.tensor1d(labels.map((label) => (label === PADDING ? 0 : 1)));
  return tf.sum(tf.reshape(tf.mul(losses, counted), [subtokens.length, -1]), 1);
}
