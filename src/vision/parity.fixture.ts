/** The outputs that are compared with Python's transformers, by tools/vision-parity and by the tests. */
import * as tf from '@tensorflow/tfjs';
import type { Pixels } from './decode';
import { loadDetr } from './detr';
import { pattern, png } from './pattern.fixture';
import { siglipExtractor } from './siglip-image';
import { embedTexts, openTokenizer } from './siglip-text';

/** For each kind of output, the values for each input. */
export type Outputs = Record<string, ArrayLike<number>[]>;

/** DETR's sides are odd at several strides, where a wrong padding would show. */
export const PATTERN = { siglip: pattern(224, 224), detr: pattern(171, 130) };

export const TEXTS = [
  'A dog runs through the snow .',
  "Two men's black/white T-shirts, <b>$5</b> each!",
  '  Café   naïve\tﬁsh 東京 🐕 ',
  '',
  'a very long caption '.repeat(30),
];

export const TOLERANCES: Record<string, number> = {
  siglip: 1e-3,
  'siglip-patches': 1e-3,
  'detr-logits': 1e-2,
  'detr-boxes': 1e-3,
  'text-tokens': 0,
  text: 1e-3,
};

/** The values that the tests keep: 24, spread evenly. */
export function sampleOf(values: ArrayLike<number>): number[] {
  return Array.from({ length: 24 }, (_, index) => values[Math.floor((index * (values.length - 1)) / 23)]);
}

export function largestDifference(ours: ArrayLike<number>, theirs: ArrayLike<number>): number {
  if (ours.length !== theirs.length) return Infinity;
  return Array.from(ours).reduce((most, value, index) => Math.max(most, Math.abs(value - theirs[index])), 0);
}

export async function siglipOutputs(photos: Pixels[]): Promise<Outputs> {
  const network = await siglipExtractor.open();
  const features = [];
  for (const photo of photos) features.push((await network.prepare(await png(photo), {}))());
  network.dispose();
  return {
    siglip: features.map((each) => each.siglip),
    'siglip-patches': features.map((each) => each['siglip-patches']),
  };
}

export async function detrOutputs(photos: Pixels[]): Promise<Outputs> {
  const detr = await loadDetr();
  const found = photos.map((photo) => tf.tidy(() => detr.run([photo])));
  const outputs = {
    'detr-logits': found.map(([logits]) => logits.dataSync()),
    'detr-boxes': found.map(([, boxes]) => boxes.dataSync()),
  };
  tf.dispose(found);
  detr.dispose();
  return outputs;
}

export async function textOutputs(texts: string[]): Promise<Outputs> {
  return { 'text-tokens': texts.map(await openTokenizer()), text: await embedTexts(texts) };
}
