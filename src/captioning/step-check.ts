/** Fixed computations, by which two backends or devices can be held against each other. */
import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs';
import {
  batches,
  createModel,
  Examples,
  generate,
  type Model,
  Trainer,
  type TrainingSettings,
  trainingSettings,
} from '../core';
import { packagePath } from '../io/paths';
import { seeded } from '../io/random';
import { convolve } from '../tensor/convolution';
import { tidyValues } from '../tensor/tidy';
import { openPhotoReader } from '../vision/extraction';
import { embedTexts } from '../vision/siglip-text';

/** By the name of what was computed. */
export type Values = Record<string, number[]>;

const EXAMPLES = [
  { image: 'a', guide: 'dog', caption: 'a dog runs' },
  { image: 'b', guide: 'grass', caption: 'the grass is green' },
];
const SPLIT = new Examples(EXAMPLES.length, (index) => EXAMPLES[index], {
  inputs: [{ name: 'R', feature: '', extractor: '', shape: [4, 32] }],
  read: (image, _, into) => into.set(into.map(seeded('step check', image))),
});

async function withModel<Result>(work: (model: Model) => Result | Promise<Result>): Promise<Result> {
  const model = await createModel(SPLIT, { size: 'tiny', variant: 'T+R', copy: true });
  try {
    return await work(model);
  } finally {
    model.dispose();
  }
}

const stream = (model: Model): ReturnType<typeof batches> => batches(model, SPLIT, { batchSize: EXAMPLES.length });

/** One batch's loss and gradient, an operation at a time. */
export function fixedStep(): Promise<Values> {
  return withModel((model) =>
    tidyValues(() => {
      const batch = stream(model).next().value;
      const { value, grads } = tf.variableGrads(() => tf.sum(model.loss(batch)), Object.values(model.weights));
      return { loss: [...value.dataSync()], gradient: Object.values(grads).flatMap((part) => [...part.dataSync()]) };
    }),
  );
}

/**
 * How two traced steps with dropout change the loss. The weights themselves would not serve: Adam takes a full step in
 * the direction of a gradient that is only rounding noise.
 */
function trained(optimizer: TrainingSettings['optimizer']): Promise<number[]> {
  return withModel(async (model) => {
    const losses = (): Float32Array => tf.tidy(() => model.loss(stream(model).next().value).dataSync<'float32'>());
    const settings = trainingSettings({ optimizer, steps: 1000, warmupSteps: 0, batchSize: 2, accumulate: 2 }, 2);
    const [before, trainer, source] = [
      losses(),
      new Trainer(model, Object.values(model.weights), settings),
      stream(model),
    ];
    for (const step of [1, 2]) await trainer.step(source, step);
    trainer.dispose();
    return [...losses()].map((loss, place) => loss - before[place]);
  });
}

/** The probabilities that beam search is offered. It is led along fixed subtokens, since rounding could break a tie. */
function decoded(): Promise<number[]> {
  return withModel(async (model) => {
    const [seen, path] = [[] as number[], model.tokenizer.encode(EXAMPLES[1].caption)];
    await generate(model, SPLIT, {
      width: 2,
      maxLength: 4,
      adjust(next, { subtokens }) {
        seen.push(...next.map(Math.exp));
        next.fill(-Infinity)[path[subtokens.length]] = 0;
      },
    });
    return seen;
  });
}

function convolved(): number[] {
  const random = seeded('convolution check');
  const drawn = (...shape: number[]): tf.Tensor =>
    tf.tensor(
      new Float32Array(tf.util.sizeFromShape(shape)).map(() => random() - 0.5),
      shape,
    );
  return tidyValues(() => {
    const map = convolve(drawn(1, 16, 16, 8), { filter: drawn(3, 3, 8, 16), bias: drawn(16) }, 2);
    return [...tf.maxPool(tf.relu(map as tf.Tensor4D), 3, 2, 'valid').dataSync()];
  });
}

/** The pretrained networks on a photo and a text. A region's values are left out, since rounding may reorder regions. */
async function extracted(): Promise<Values> {
  const names = ['siglip', 'siglip-boxes', 'detr-backbone', 'detr-classes'];
  const reader = await openPhotoReader(names);
  const features = await reader.features(readFileSync(packagePath('data', 'photos', 'coffee.jpg')), names);
  reader.dispose();
  const [text] = await embedTexts(['a cup of coffee']);
  return { photo: [...features.siglip], detections: [...features['detr-classes']], text: [...text] };
}

/** With `networks`, this runs every kernel that a study does. */
export async function checkedValues(networks: boolean): Promise<Values> {
  return {
    ...(await fixedStep()),
    adamw: await trained('adamw'),
    sgd: await trained('sgd'),
    decoding: await decoded(),
    convolution: convolved(),
    ...(networks && (await extracted())),
  };
}

/** The length of each difference, as a share of the reference's length. */
export function relativeErrors(found: Values, reference: Values): Record<string, number> {
  const length = (values: number[]): number => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
  return Object.fromEntries(
    Object.entries(reference).map(([name, values]) => [
      name,
      length(values.map((value, index) => found[name][index] - value)) / length(values),
    ]),
  );
}
