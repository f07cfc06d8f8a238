/** Subtokens → the decoder's input, and its output → the states that are wanted. */
import * as tf from '@tensorflow/tfjs';
import { lookUp } from '../tensor/ops';
import { type Llama, read, type Past, type Reading } from './llama';

/** `sees` are the places of the tokens that it follows, and its own. So its position is their count, less one. */
export interface Token {
  id: number;
  sees: number[];
}

const HIDDEN = -1e9;

export const upTo = (length: number): number[] => [...Array(length).keys()];

/** Texts that follow `known` tokens. The shorter ones are filled at their ends, where no real token looks. */
export function inOrder(texts: number[][], known: number): Token[][] {
  const places = upTo(Math.max(...texts.map(({ length }) => length)));
  return texts.map((ids) => places.map((place) => ({ id: ids[place] ?? 0, sees: upTo(known + place + 1) })));
}

export function embed({ weights }: Llama, ids: number[]): tf.Tensor {
  return tf.gather(weights['embed_tokens.weight'], ids);
}

/** Of tokens as [example][token]. */
export function placesOf(tokens: Token[][], known: number): Omit<Reading, 'embedded'> {
  const [all, shape] = [tokens.flat(), [tokens.length, tokens[0].length]];
  const places = known + shape[1];
  const bias = new Float32Array(all.length * places).fill(HIDDEN);
  all.forEach(({ sees }, row) => sees.forEach((place) => (bias[row * places + place] = 0)));
  const positions = all.map(({ sees }) => sees.length - 1);
  return { positions: tf.tensor(positions, [...shape, 1]), bias: tf.tensor(bias, [...shape, places]) };
}

export const knownIn = (past: Past): number => past[0][0].shape[2] as number;

/** The decoder's states at the `wanted` tokens, which are given by their places in each example: [wanted, width]. */
export function statesAt(
  llama: Llama,
  { tokens, wanted }: { tokens: Token[][]; wanted: number[][] },
  past: Past,
  remember?: Parameters<typeof read>[3],
): tf.Tensor {
  const ids = tokens.flat().map(({ id }) => id);
  const states = read(llama, { embedded: embed(llama, ids), ...placesOf(tokens, knownIn(past)) }, past, remember);
  const rows = wanted.flatMap((places, example) => places.map((place) => example * tokens[0].length + place));
  return lookUp(states, tf.tensor1d(rows, 'int32'));
}
