import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { batches, fit, logProbabilities, saveModel, tf } from '../../../src';
import { parameterCount, trainingSettings } from '../../../src/core';
import { writeJson } from '../../../src/io/atomic';
import type { TrainSettings } from '../cases/train';
import { serve } from '../serve';
import { openWorkload } from './captioner';

/** `fit` reports this many times in a run. A round goes from one report to the next, and the run is left unfinished. */
const REPORTS = 60;

serve(async ({ folder, size, batchSize, stepsPerRound, rounds }: TrainSettings) => {
  const { model, examples } = await openWorkload(folder, size);
  const { settings, tokenizer } = model;
  const training = trainingSettings({ batchSize, steps: REPORTS * stepsPerRound }, examples.length);
  const stream = batches({ ...model, images: [] }, examples, { batchSize });
  const drawn = Array.from({ length: stepsPerRound * rounds }, () => {
    const batch = stream.next().value;
    tf.dispose(batch as unknown as tf.TensorContainer);
    return batch.examples;
  });
  await saveModel(folder, model);
  await writeJson(join(folder, 'job.json'), {
    settings,
    training,
    batches: drawn.map((batch) => ({
      guides: batch.map(({ guide }) => tokenizer.encode(guide)),
      captions: batch.map(({ caption }) => tokenizer.encode(caption)),
      photos: batch.map(({ image }) => Number(image)),
    })),
  });
  let firstLoss = 0;
  for (const example of drawn[0]) firstLoss -= (await logProbabilities(model, examples.with([example])))[0];

  const turns = new EventEmitter();
  const onProgress = (): Promise<unknown> => (turns.emit('done'), once(turns, 'go'));
  void once(turns, 'go')
    .then(() => fit(model, examples, { ...training, onProgress }))
    .catch((error: unknown) => turns.emit('error', error));
  return {
    facts: { parameters: parameterCount(settings), 'loss of the first batch, without dropout': firstLoss },
    async round() {
      turns.emit('go');
      await once(turns, 'done');
      return stepsPerRound * batchSize;
    },
  };
});
