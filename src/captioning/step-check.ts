/** One fixed training step, by which two backends or devices can be held against each other. */
import * as tf from '@tensorflow/tfjs';
import { batches, createModel, Examples } from '../core';
import { seeded } from '../io/random';
import { tidyValues } from '../tensor/tidy';

export interface StepValues {
  loss: number;
  gradient: number[];
}

export async function fixedStep(): Promise<StepValues> {
  const examples = [
    { image: 'a', guide: 'dog', caption: 'a dog runs' },
    { image: 'b', guide: 'grass', caption: 'the grass is green' },
  ];
  const split = new Examples(examples.length, (index) => examples[index], {
    inputs: [{ name: 'R', feature: '', extractor: '', shape: [4, 32] }],
    read: (image, _, into) => into.set(into.map(seeded('step check', image))),
  });
  const model = await createModel(split, { size: 'tiny', variant: 'T+R', copy: true });
  const values = tidyValues(() => {
    const batch = batches(model, split, { batchSize: 2 }).next().value;
    const { value, grads } = tf.variableGrads(() => tf.sum(model.loss(batch)), Object.values(model.weights));
    return { loss: value.dataSync()[0], gradient: Object.values(grads).flatMap((part) => [...part.dataSync()]) };
  });
  model.dispose();
  return values;
}

/** The length of the difference, as a share of the reference's length. */
export function relativeErrors(found: StepValues, reference: StepValues): Record<keyof StepValues, number> {
  const length = (values: number[]): number => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
  return {
    loss: Math.abs(found.loss / reference.loss - 1),
    gradient:
      length(found.gradient.map((value, index) => value - reference.gradient[index])) / length(reference.gradient),
  };
}
