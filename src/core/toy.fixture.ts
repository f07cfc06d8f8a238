import { seeded } from '../io/random';
import { batchOf, rowOf } from './batch';
import { createModel } from './create-model';
import { Examples } from './examples';

export const SENTENCES = [
  'a dog runs on the grass',
  'a cat sleeps',
  'two dogs play with a red ball',
  'the grass is green',
];
export const GUIDES = ['dog', 'cat', 'red ball', 'grass'];

export const toyPhotos = {
  inputs: [
    { name: 'G', feature: 'g', extractor: 'toy@1', shape: [1, 6] as const },
    { name: 'R_GR', feature: 'r', extractor: 'toy@1', shape: [3, 5] as const },
  ],
  read(image: string, feature: string, into: Float32Array) {
    const random = seeded('toy', image, feature);
    into.forEach((_, index) => (into[index] = 2 * random() - 1));
  },
};

export const toy = new Examples(
  4,
  (index) => ({ image: `${index}.jpg`, guide: GUIDES[index], caption: SENTENCES[index] }),
  toyPhotos,
);

/** The same text on `count` other photos. */
export const others = (count: number) =>
  toy.with(Array.from({ length: count }, (_, index) => ({ ...toy.at(index % 4), image: `other-${index}.jpg` })));

export function toyModel(changes = {}) {
  const size = { layers: 2, width: 16, feedForward: 24, heads: 2, featureLayers: 2, subtokens: 300 };
  return createModel(others(8), { ...size, variant: 'T+G+R_GR', ...changes });
}

export const toyBatch = (model, split = toy) =>
  batchOf(
    model,
    Array.from(split, (example) => rowOf(model, example, split.photos)),
  );

export const valuesOf = ({ weights }) =>
  Object.fromEntries(Object.entries(weights).map(([name, weight]) => [name, weight.dataSync()]));

export const VARIANTS = [
  ['every input', {}],
  ['the guide alone', { variant: 'T' }],
  ['no guide', { variant: 'G+R_GR' }],
  ['copying', { copy: true }],
];
