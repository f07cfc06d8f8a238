import * as tf from '@tensorflow/tfjs';
import { beforeAll, expect, test } from 'vitest';
import { ready } from '../tensor/backend';
import { GRID, poolOver } from './boxes';
import { detrSize } from './detr';

beforeAll(ready);

// prettier-ignore
const MAP = [[[0], [10], [20], [30]], [[100], [110], [120], [130]]];

test.each([
  ['the whole photo', [0, 0, 1, 1], 65],
  ['one cell', [0.25, 0.5, 0.5, 1], 110],
  ['a cell and a half', [0.25, 0, 0.625, 0.5], 40 / 3],
  ['a point in the last corner', [1, 1, 1, 1], 130],
  ['the last cell of the grid', GRID[15], 130],
  ['the second cell of the grid', GRID[1], 10],
])('pooling over %s weighs cells by their area', (_, box, mean) => {
  expect(tf.tidy(() => poolOver(tf.tensor(MAP), [box]).dataSync())[0]).toBeCloseTo(mean, 4);
});

test.each([
  [640, 480, 299, 224],
  [60, 80, 224, 299],
  [4000, 1000, 373, 93],
  [5000, 1, 373, 1],
])('DETR sees a photo of %i × %i at %i × %i', (width, height, ...seen) => {
  expect(Object.values(detrSize({ width, height }))).toEqual(seen);
});
