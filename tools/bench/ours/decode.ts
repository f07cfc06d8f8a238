import { join } from 'node:path';
import { generate, tf } from '../../../src';
import { parameterCount } from '../../../src/core';
import { writeJson } from '../../../src/io/atomic';
import type { DecodeSettings } from '../cases/decode';
import { serve } from '../serve';
import { openWorkload } from './captioner';

serve(async ({ folder, captions, width, length, forceGuide }: DecodeSettings) => {
  const { model, examples } = await openWorkload(folder, 'small');
  // An untrained model never ends a caption, and a forced one would run on. This one ends as soon as it may.
  model.weights['output.bias'].assign(tf.mul(tf.oneHot(model.tokenizer.end, model.settings.subtokens), 10));
  const split = examples.filter((_, index) => index % 5 === 0).slice(0, captions);
  const [guides, photos] = [
    Array.from(split, ({ guide }) => model.tokenizer.encode(guide)),
    Array.from(split, ({ image }) => Number(image)),
  ];
  await writeJson(join(folder, 'job.json'), { settings: model.settings, guides, photos });
  return {
    // `generate` decodes a photo and guide once, however often they come.
    facts: { parameters: parameterCount(model.settings), 'distinct photos': new Set(photos).size },
    round: async () =>
      (await generate(model, split, { width, forceGuide, minLength: length, maxLength: length })).length,
  };
});
