import { readFileSync } from 'node:fs';
import { readCsv } from '../io/csv';
import { UserError } from '../io/errors';
import { packagePath } from '../io/paths';
import type { Corpus } from './types';

export interface SamplePhoto {
  photo: Buffer;
  credit: string;
}

/** Five real photos that are free to share, from scikit-image's collection: astronaut, cat, coffee, photographer and rocket. */
export function samplePhotos(): Record<string, SamplePhoto> {
  return Object.fromEntries(
    readCsv(packagePath('data', 'photos', 'credits.csv')).map(({ image, credit }) => [
      String(image).replace('.jpg', ''),
      { photo: readFileSync(packagePath('data', 'photos', String(image))), credit: String(credit) },
    ]),
  );
}

/** The sample photos as a test set. Like the paper's, it has no captions. */
export function sampleCorpus(): Corpus {
  const samples = new Map(Object.entries(samplePhotos()));
  return {
    name: 'samples',
    format: 'sample photos',
    async *examples() {
      for (const image of samples.keys()) yield { image, caption: '', split: 'test' };
    },
    report: () => ({ read: samples.size, repaired: [], skipped: [], warnings: [] }),
    async photo(image) {
      const sample = samples.get(image);
      if (!sample)
        throw new UserError(`There is no sample photo "${image}" (known: ${[...samples.keys()].join(', ')}).`);
      return sample.photo;
    },
  };
}
