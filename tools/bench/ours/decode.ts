import { join } from 'node:path';
import { describe } from '../../../src/captioning/describe';
import { writeJson } from '../../../src/io/atomic';
import { parameterCount } from '../../../src/model/weights';
import type { DecodeSettings } from '../cases/decode';
import { serve } from '../serve';
import { openWorkload } from './captioner';

serve(async ({ folder, captions, width, length }: DecodeSettings) => {
  const { model, examples } = await openWorkload(folder, 'small');
  const requests = examples.filter((_, index) => index % 5 === 0).slice(0, captions);
  await writeJson(join(folder, 'job.json'), {
    settings: model.settings,
    guides: requests.map(({ guide }) => model.vocabulary.encode(guide)),
    photos: requests.map(({ photo }) => photo),
  });
  return {
    facts: { parameters: parameterCount(model.settings) },
    round: async () => (await describe(model, requests, { width, minLength: length, maxLength: length })).length,
  };
});
