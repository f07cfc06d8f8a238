/** Where a corpus's image inputs and labels come from: the feature stores, or the user's own files. */
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Corpus, Label } from '../corpus/types';
import { type FeatureFile, openFeatureFile } from '../io/feature-files';
import type { FeatureStore } from '../io/feature-store';
import type { ImageInput } from '../model/settings';
import type { ReadFeatures } from '../training/batches';
import { extractFeatures, type ExtractionOptions, readFeatures } from '../vision/extraction';
import type { Labeller } from '../vision/labels';
import { identityOf } from '../vision/registry';
import { dataPath } from './corpora';
import type { FeatureSources, Study } from './types';

export interface Photo {
  image: string;
  /** In the feature stores; empty if none is used. */
  key: string;
}

export interface PhotoFeatures {
  inputs: Record<string, ImageInput>;
  /** Tells apart the user's feature files, as they are now, by input. */
  fileStamps: Record<string, string>;
  /** Extracts what the stores lack. Resolves to the key of each usable photo. */
  extract(
    images: string[],
    skip: (image: string, reason: string) => void,
    options: ExtractionOptions,
  ): Promise<Map<string, string>>;
  reader(photo: Photo): ReadFeatures;
  canLabel(labeller: Labeller): boolean;
  labels(labeller: Labeller, photo: Photo): Label[];
}

export async function openPhotoFeatures(
  study: Study,
  corpus: Corpus,
  sources: FeatureSources,
  labellers: Labeller[],
): Promise<PhotoFeatures> {
  const [inputs, fileStamps] = [{} as PhotoFeatures['inputs'], {} as PhotoFeatures['fileStamps']];
  const files = new Map<string, FeatureFile>();
  for (const [input, { name = '', file, ids }] of Object.entries(sources)) {
    if (file) {
      const table = await openFeatureFile(dataPath(study, file), { ids: ids && dataPath(study, ids) });
      const { size, mtimeMs } = statSync(dataPath(study, file));
      files.set(input, table);
      fileStamps[input] = `${basename(file)} ${size} ${mtimeMs}`;
      inputs[input] = { name: input, feature: `${input} from a file`, extractor: 'the user', shape: table.shape };
    } else inputs[input] = { name: input, ...identityOf(name) };
  }
  const stored = [
    ...Object.values(sources).flatMap(({ name }) => name ?? []),
    ...labellers.flatMap(({ needs }) => needs),
  ];
  let stores: Record<string, FeatureStore> = {};

  return {
    inputs,
    fileStamps,
    async extract(images, skip, options) {
      const inFiles = images.filter((image) => {
        const lacking = [...files].find(([, table]) => !table.has(image));
        if (lacking) skip(image, `it is not in ${sources[lacking[0]].file}`);
        return !lacking;
      });
      if (stored.length === 0) return new Map(inFiles.map((image) => [image, '']));
      const extraction = await extractFeatures({ images: inFiles, photo: corpus.photo }, stored, options);
      for (const { image, reason } of extraction.skipped) skip(image, reason);
      stores = extraction.stores;
      return extraction.keys;
    },
    reader:
      ({ image, key }) =>
      (input, into) => {
        const file = files.get(input);
        return file ? file.read(image, into) : stores[inputs[input].feature].read(key, into);
      },
    canLabel: (labeller) => labellers.includes(labeller),
    labels: (labeller, { key }) => labeller.labels(readFeatures(stores, labeller.needs, key)),
  };
}
