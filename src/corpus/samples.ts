import { readFileSync } from 'node:fs';
import { readCsv } from '../io/csv';
import { packagePath } from '../io/paths';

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
