/** Regions of a photo, and the pooling of a feature map over them. */
import * as tf from '@tensorflow/tfjs';
import type { Features } from './extractor';

/** The paper's encoder reads 16 regions. */
export const REGIONS = 16;

/** Left, top, right and bottom, as shares of the photo's width and height. */
export type Box = readonly [number, number, number, number];

/** A 4 × 4 grid, row by row. */
export const GRID: Box[] = Array.from({ length: REGIONS }, (_, cell) => {
  const [left, top] = [(cell % 4) / 4, Math.floor(cell / 4) / 4];
  return [left, top, left + 1 / 4, top + 1 / 4];
});

/** A stored [regions, 4] feature, as boxes. */
export function boxesIn(values: Float32Array): Box[] {
  return Array.from({ length: values.length / 4 }, (_, box) => {
    const [left, top, right, bottom] = values.subarray(4 * box);
    return [left, top, right, bottom];
  });
}

/** Where the rows of a regional feature lie in the photo, given that photo's features. */
export function regionBoxes(feature: string, features: Features): Box[] | undefined {
  if (feature === 'siglip-grid') return GRID;
  const detector = /^siglip-(boxes|crops)$/.test(feature) ? 'detr' : /^(detr\d*)-backbone$/.exec(feature)?.[1];
  return detector ? boxesIn(features[`${detector}-boxes`]) : undefined;
}

/** The first of `cells` that the span touches, and how many it touches: at least one, even if it has no length. */
export function cellsUnder(from: number, to: number, cells: number): [number, number] {
  const first = Math.min(Math.floor(from * cells), cells - 1);
  return [first, Math.max(1, Math.ceil(to * cells) - first)];
}

/** The share of the span that lies in each of `cells`. */
function spanShares(from: number, to: number, cells: number): number[] {
  const [first, count] = cellsUnder(from, to, cells);
  return Array.from({ length: cells }, (_, cell) => {
    if (count === 1) return Number(cell === first);
    return Math.max(0, Math.min(cell + 1, to * cells) - Math.max(cell, from * cells)) / ((to - from) * cells);
  });
}

/** The mean of a map, [rows, columns, width], over each box: [boxes, width]. A cell counts by its area in the box. */
export function poolOver(map: tf.Tensor, boxes: readonly Box[]): tf.Tensor {
  const [rows, columns, width] = map.shape as number[];
  const shares = boxes.map(([left, top, right, bottom]) => {
    const across = spanShares(left, right, columns);
    return spanShares(top, bottom, rows).flatMap((down) => across.map((share) => down * share));
  });
  return tf.tidy(() => tf.matMul(tf.tensor(shares), tf.reshape(map, [rows * columns, width])));
}
