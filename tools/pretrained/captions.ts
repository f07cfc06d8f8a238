import {
  type Examples,
  generate,
  type Generated,
  type GenerateOptions,
  type Pretrained,
  type ScoredCaption,
} from '../../src';
import { cachedJson } from '../../src/io/checked-json';
import { fingerprint } from '../../src/io/fingerprint';
import { packagePath } from '../../src/io/paths';
import { STORED_CODE_HASH } from '../../src/study/code-hash';

export const OUT = packagePath('results', 'pretrained');

const CACHED_TOGETHER = 32;

/** A model's captions, ready to be scored. They are cached as they come, since a thousand take many minutes. */
export async function captionsOf(
  model: Pretrained,
  split: Examples,
  options: GenerateOptions = {},
): Promise<(ScoredCaption & Generated)[]> {
  const weights = Object.values(model.weights).map((weight) => fingerprint(new Uint8Array(weight.dataSync().buffer)));
  const captions: Generated[] = [];
  for (let start = 0; start < split.length; start += CACHED_TOGETHER) {
    const part = split.slice(start, start + CACHED_TOGETHER);
    const key = ['pretrained', model.adapter, weights, model.search && STORED_CODE_HASH, options, [...part]];
    captions.push(...(await cachedJson('tests', key, () => generate(model, part, options))));
  }
  return captions.map((caption, id) => ({
    ...caption,
    id,
    photo: caption.image,
    references: split.at(id).references ?? [],
  }));
}
