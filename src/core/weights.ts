/** The name, shape and starting values of each of the captioner's weights. */
import * as tf from '@tensorflow/tfjs';
import { seeded } from '../io/random';
import { COPY_STAGES } from './copying';
import type { ModelSettings } from './settings';

/** Values start uniform, with this mean and standard deviation. */
interface WeightSpec {
  shape: number[];
  mean: number;
  deviation: number;
}

export function weightSpecs(settings: ModelSettings): Record<string, WeightSpec> {
  const { width, feedForward, subtokens } = settings;
  const specs: Record<string, WeightSpec> = {};
  const add = (name: string, shape: number[], deviation = 0, mean = 0): void =>
    void (specs[name] = { shape, mean, deviation });
  const dense = (name: string, from: number, to: number): void => {
    add(`${name}.weight`, [to, from], 1 / Math.sqrt(3 * from));
    add(`${name}.bias`, [to]);
  };
  const norm = (name: string): void => {
    add(`${name}.gain`, [width], 0, 1);
    add(`${name}.bias`, [width]);
  };
  const stack = (name: string, attentions: string[]): void => {
    for (let layer = 0; layer < settings.layers; layer++) {
      for (const attention of attentions) {
        norm(`${name}.${layer}.${attention}.norm`);
        for (const part of ['query', 'key', 'value', 'output'])
          dense(`${name}.${layer}.${attention}.${part}`, width, width);
      }
      norm(`${name}.${layer}.feedForward.norm`);
      dense(`${name}.${layer}.feedForward.inner`, width, feedForward);
      dense(`${name}.${layer}.feedForward.output`, feedForward, width);
    }
    norm(`${name}.norm`);
  };

  add('embedding', [subtokens, width], 0.5 / Math.sqrt(width));
  for (const { name, shape } of settings.images) {
    for (let layer = 0; layer < settings.featureLayers; layer++)
      dense(`features.${name}.${layer}`, layer ? width : shape[1], width);
    norm(`features.${name}.norm`);
    if (shape[0] > 1) add(`features.${name}.position`, [shape[0], width], 0.1);
  }
  stack('encoder', ['self']);
  stack('decoder', ['self', 'cross']);
  if (settings.copy) {
    add('copy.stage', [COPY_STAGES, width], 0.5);
    dense('copy.gate', width, 1);
  }
  add('output.bias', [subtokens]);
  return specs;
}

export function parameterCount(settings: ModelSettings): number {
  return Object.values(weightSpecs(settings)).reduce((count, { shape }) => count + tf.util.sizeFromShape(shape), 0);
}

export function initialWeights(settings: ModelSettings, seed: number): Record<string, tf.Tensor> {
  return Object.fromEntries(
    Object.entries(weightSpecs(settings)).map(([name, { shape, mean, deviation }]) => {
      const random = seeded(seed, 'weights', name);
      const values = new Float32Array(tf.util.sizeFromShape(shape)).map(
        () => mean + deviation * Math.sqrt(3) * (2 * random() - 1),
      );
      return [name, tf.tensor(values, shape)];
    }),
  );
}
