/** Photo + guides → captions, with a trained model and the extractors that it was trained on. */
import { readFile } from 'node:fs/promises';
import { messageOf, UserError } from '../io/errors';
import { checkpointPath, loadModel } from '../model/checkpoint';
import type { ImageInput } from '../model/settings';
import { ready } from '../tensor/backend';
import { openPhotoReader } from '../vision/extraction';
import { featureNames, identityOf } from '../vision/registry';
import { type Caption, describe, type DescribeOptions } from './describe';

export interface GuidedCaption {
  guide: string;
  caption: string;
  /** The beam's best captions, this one first. */
  best: Caption[];
}

export interface Captioner {
  /** False for a model without the input T, which ignores guides. */
  guided: boolean;
  /** One caption for each guide. `photo` is a path or a file's bytes; an empty guide means none. */
  caption(photo: string | Buffer, guides?: readonly string[], options?: DescribeOptions): Promise<GuidedCaption[]>;
  dispose(): void;
}

function checkExtractor(folder: string, { name, feature, extractor }: ImageInput): void {
  const here = featureNames().includes(feature) ? identityOf(feature).extractor : undefined;
  if (here === extractor) return;
  const advice = here
    ? `but here that comes from ${here}. Train the model again.`
    : 'which cannot be computed from a photo here. Add that extractor first, or caption through a study.';
  throw new UserError(`${checkpointPath(folder)} takes ${name} from "${feature}" by ${extractor}, ${advice}`);
}

export async function loadCaptioner(folder: string): Promise<Captioner> {
  await ready();
  const model = loadModel(folder);
  const { images, guided } = model.settings;
  images.forEach((input) => checkExtractor(folder, input));
  const featureOf = Object.fromEntries(images.map(({ name, feature }) => [name, feature]));
  const reader = await openPhotoReader(Object.values(featureOf));
  return {
    guided,
    async caption(photo, guides = [''], options = {}) {
      const bytes = typeof photo === 'string' ? readFile(photo) : Promise.resolve(photo);
      const features = await bytes.then(reader.features).catch((error: NodeJS.ErrnoException) => {
        if (typeof photo !== 'string' || !(error instanceof UserError || error.syscall)) throw error;
        throw new UserError(`${photo}: ${error.code === 'ENOENT' ? 'no such file' : messageOf(error)}`);
      });
      const readFeatures = (input: string, into: Float32Array): void => into.set(features[featureOf[input]]);
      const results = await describe(
        model,
        guides.map((guide) => ({ guide, readFeatures })),
        options,
      );
      return results.map((best, index) => ({ guide: guides[index], caption: best[0].text, best }));
    },
    dispose() {
      model.parameters.dispose();
      reader.dispose();
    },
  };
}
