import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { writeJson } from '../../../src/io/atomic';
import { type Model, saveModel } from '../../../src/model/checkpoint';
import { captionLosses } from '../../../src/model/transformer';
import { parameterCount } from '../../../src/model/weights';
import { batches, type ReadFeatures } from '../../../src/training/batches';
import { DEFAULT_TRAINING, type TrainingSettings } from '../../../src/training/settings';
import { Trainer } from '../../../src/training/trainer';
import type { TrainSettings } from '../cases/train';
import { serve } from '../serve';
import { IMAGES } from '../workload';
import { type Example, openWorkload } from './captioner';

/** The first `count` batches for the peer. They are drawn with one made-up feature, which holds the photo's row. */
function batchesForPeer(model: Model, examples: Example[], training: TrainingSettings, count: number): object[] {
  const source = examples.map(({ caption, guide, photo }) => {
    const readFeatures: ReadFeatures = (_, into) => into.fill(photo);
    return { caption, guides: [guide], readFeatures };
  });
  const images = [{ ...IMAGES[0], name: 'row', shape: [1, 1] as const }];
  const stream = batches([source], { ...model, settings: { ...model.settings, images } }, training);
  return Array.from({ length: count }, () => {
    const { guides, captions, features } = stream.next().value;
    return { guides, captions, photos: [...features.row] };
  });
}

serve(async ({ folder, size, batchSize, stepsPerRound, rounds }: TrainSettings) => {
  const { model, examples } = await openWorkload(folder, size);
  const { settings, parameters } = model;
  const training = { ...DEFAULT_TRAINING, batchSize };
  const steps = stepsPerRound * rounds;
  const source = examples.map((example) => ({ ...example, guides: [example.guide] }));
  await saveModel(folder, model);
  await writeJson(join(folder, 'job.json'), {
    settings,
    training,
    batches: batchesForPeer(model, examples, training, steps),
  });

  const first = batches([source], model, training).next().value;
  const firstLoss = tf.tidy(
    () => tf.sum(captionLosses({ settings, weights: parameters.weights }, first)).dataSync()[0],
  );
  const stream = batches([source], model, training);
  const trainer = new Trainer(model, training, steps);
  let step = 0;
  return {
    facts: { parameters: parameterCount(settings), 'loss of the first batch, without dropout': firstLoss },
    async round() {
      for (let count = 0; count < stepsPerRound; count++) {
        if (Number.isNaN(await trainer.step(stream, ++step))) throw new Error(`The loss is NaN at step ${step}.`);
      }
      return stepsPerRound * batchSize;
    },
  };
});
