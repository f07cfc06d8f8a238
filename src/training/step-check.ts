/** One fixed training step, by which two backends or devices can be held against each other. */
import * as tf from '@tensorflow/tfjs';
import { seeded } from '../io/random';
import { newModel } from '../model/checkpoint';
import { SIZES } from '../model/settings';
import { captionLosses } from '../model/transformer';
import { ready } from '../tensor/backend';
import { Vocabulary } from '../text/vocabulary';

export interface StepValues {
  loss: number;
  gradient: number[];
}

export async function fixedStep(): Promise<StepValues> {
  await ready();
  const [vocabulary, random] = [new Vocabulary([]), seeded('step check')];
  const images = [{ name: 'R', feature: '', extractor: '', shape: [4, 32] as const }];
  const { settings, parameters } = newModel({ ...SIZES.tiny, images, guided: true, copy: true }, vocabulary, 1);
  const [guides, captions] = [
    ['dog', 'grass'],
    ['a dog runs', 'the grass is green'],
  ].map((texts) => texts.map((text) => vocabulary.encode(text)));
  const features = { R: new Float32Array(2 * 4 * 32).map(() => random() - 0.5) };
  const { value, gradient } = parameters.differentiate((weights) =>
    tf.sum(captionLosses({ settings, weights }, { guides, captions, features })),
  );
  const values = { loss: value, gradient: [...gradient.dataSync()] };
  gradient.dispose();
  parameters.dispose();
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
