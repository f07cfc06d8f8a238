/** A Llama decoder (Touvron et al. 2023) with low-rank adapters (Hu et al. 2022). Weights have their published names. */
import * as tf from '@tensorflow/tfjs';
import { attend, joinHeads, splitHeads } from '../tensor/attention';
import { project, rmsNorm, withoutGradient } from '../tensor/frozen';
import { trace, type Traced } from '../tensor/trace';
import type { Weights } from '../vision/pretrained';
import type { Config } from '../vision/smolvlm';

type Sizes = Config['text_config'];
type Dropout = (x: tf.Tensor) => tf.Tensor;

/** The cosines and sines by which each token's queries and keys turn, and which tokens each query may see. */
type Layout = Record<'queries' | 'keys', tf.Tensor[]> & { bias: tf.Tensor };

export interface Llama {
  sizes: Sizes;
  weights: Weights;
  adapter: Weights;
  /** All layers share its graph. A graph has no gradient, so with `learning` the adapted layers run without it. */
  tracedBlock: Traced<[Sizes, Weights, tf.Tensor, Layout, tf.Tensor[]]>;
  learning?: { dropout?: Dropout };
}

/** Tokens to be read after those whose keys and values are known. */
export interface Reading {
  /** [example × token, width] */
  embedded: tf.Tensor;
  /** [example, token, 1] */
  positions: tf.Tensor;
  /** 0 where a token may attend, and else very negative: [example, token, known and new token]. */
  bias: tf.Tensor;
}

/** For each layer, the keys and the values of the known tokens: [example, key head, token, depth]. */
export type Past = tf.Tensor[][];

/** The query heads that share a key head are laid out as further tokens, so that no key is copied for them. */
function layoutOf(sizes: Sizes, { positions, bias }: Reading): Layout {
  const { head_dim: depth, rope_theta: theta } = sizes;
  const group = sizes.num_attention_heads / sizes.num_key_value_heads;
  const repeated = (x: tf.Tensor, times: number): tf.Tensor =>
    tf.reshape(tf.tile(x, [1, 1, times]), [x.shape[0], 1, -1, x.shape[2] as number]); // [example, 1, token × times, …]
  const speeds = Array.from({ length: depth / 2 }, (_, pair) => theta ** ((-2 * pair) / depth));
  const angles = tf.mul(positions, [...speeds.map((speed) => -speed), ...speeds]);
  const [keys, queries] = [1, group].map((times) => [tf.cos(angles), tf.sin(angles)].map((x) => repeated(x, times)));
  return { queries, keys, bias: repeated(bias, group) };
}

/** Rotary positions (Su et al. 2021): value i of a head's first half turns with value i of its second. */
function rotate(x: tf.Tensor, [cos, sin]: tf.Tensor[]): tf.Tensor {
  const [first, second] = tf.split(x, 2, 3);
  return tf.add(tf.mul(x, cos), tf.mul(tf.concat([second, first], 3), sin));
}

/** One layer: its output, then the keys and the values of the known and the new tokens. */
function block(
  sizes: Sizes,
  own: Weights,
  x: tf.Tensor,
  layout: Layout,
  past: tf.Tensor[],
  dropout?: Dropout,
): tf.Tensor[] {
  const [examples, heads] = [layout.bias.shape[0], sizes.num_key_value_heads];
  const norm = (x: tf.Tensor, name: string): tf.Tensor => rmsNorm(x, own[`${name}.weight`], sizes.rms_norm_eps);
  /** W·x + B·A·x, where A and B are the adapter's. */
  const linear = (x: tf.Tensor, name: string): tf.Tensor => {
    const [W, A, B] = ['weight', 'lora_A', 'lora_B'].map((part) => own[`${name}_proj.${part}`]);
    return A ? tf.add(project(x, W), project(project(dropout?.(x) ?? x, A), B)) : project(x, W);
  };

  const input = norm(x, 'input_layernorm');
  const [query, key, value] = [...'qkv'].map((part) => splitHeads(linear(input, `self_attn.${part}`), examples, heads));
  const queries = rotate(tf.reshape(query, [examples, heads, -1, sizes.head_dim]), layout.queries);
  const [keys, values] = [rotate(key, layout.keys), value].map((added, part) =>
    past[part] ? tf.concat([past[part], added], 2) : added,
  );
  const attended = joinHeads(tf.reshape(attend(queries, keys, values, layout.bias), query.shape));
  const mixed = tf.add(x, linear(attended, 'self_attn.o'));

  const normal = norm(mixed, 'post_attention_layernorm');
  const [gate, up] = [linear(normal, 'mlp.gate'), linear(normal, 'mlp.up')]; // SwiGLU (Shazeer 2020)
  return [tf.add(mixed, linear(tf.mul(tf.mul(gate, tf.sigmoid(gate)), up), 'mlp.down')), keys, values];
}

export function llamaOf(sizes: Sizes, weights: Weights, adapter: Weights): Llama {
  return { sizes, weights, adapter, tracedBlock: trace(block, { name: 'The pretrained decoder', pure: true }) };
}

function under(prefix: string, weights: Weights): Weights {
  const own = Object.keys(weights).filter((name) => name.startsWith(prefix));
  return Object.fromEntries(own.map((name) => [name.slice(prefix.length), weights[name]]));
}

/** The last layer's output, [example × token, width]. `remember` is shown each layer's keys and values. */
export function read(
  { sizes, weights, adapter, tracedBlock, learning }: Llama,
  reading: Reading,
  past: Past,
  remember?: (present: tf.Tensor[], layer: number) => void,
): tf.Tensor {
  const layout = layoutOf(sizes, reading);
  let x = reading.embedded;
  for (let layer = 0; layer < sizes.num_hidden_layers; layer++) {
    const [frozen, adapted] = [weights, adapter].map((all) => under(`layers.${layer}.`, all));
    const args = [sizes, { ...frozen, ...adapted }, x, layout, past[layer] ?? []] as const;
    // Adapters sit in the upper layers, so the backward pass ends at the lowest of them.
    const learns = learning && Object.keys(adapted).length > 0;
    x = (learns ? tf.tidy : withoutGradient)(() => {
      const [output, ...present] = learns ? block(...args, learning.dropout) : tracedBlock(...args);
      remember?.(present, layer);
      return output;
    });
  }
  return rmsNorm(x, weights['norm.weight'], sizes.rms_norm_eps);
}
