/** What the `train` and `decode` cases share: examples, a vocabulary, and features of the paper's kinds. */
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { FeatureStore } from '../../src/io/feature-store';
import { fingerprint } from '../../src/io/fingerprint';
import { toFloat16 } from '../../src/io/float16';
import { pick, seeded } from '../../src/io/random';
import { sizeOf } from '../../src/io/safetensors';
import { writeJson } from '../../src/io/atomic';
import type { GuidedExample, ImageInput } from '../../src/core';
import { modelText } from '../../src/text/vocabulary';
import { captionedPhotos } from './captions';
import type { Context } from './case';

export const IMAGES: ImageInput[] = (
  [
    ['G', [1, 768]],
    ['R_GR', [16, 768]],
    ['R_FRCNN', [16, 2048]],
  ] as const
).map(([name, shape]) => ({ name, feature: name, extractor: 'noise@1', shape }));

const CAPTIONED_PHOTOS = 2000;
/** The examples share this many photos' features: 94 MB, more than a processor's cache. */
const STORED_PHOTOS = 1024;

/** An example's `image` is a row of the stores. */
export type Workload = GuidedExample[];

export const workloadPath = (folder: string): string => join(folder, 'workload.json');
export const storeOf = (folder: string, input: ImageInput): FeatureStore =>
  new FeatureStore(join(folder, input.name), input);
export const keyOf = (photo: number): string => fingerprint(photo);

export async function writeWorkload(context: Context): Promise<void> {
  const { folder, quick } = context;
  const stored = quick ? 16 : STORED_PHOTOS;
  const random = seeded('workload');
  const examples = (await captionedPhotos(context, CAPTIONED_PHOTOS)).flatMap(({ captions }, index) =>
    captions.map(modelText).map((caption) => {
      const words = caption.split(' ');
      const first = Math.floor(random() * words.length);
      return {
        image: String(index % stored),
        guide: words.slice(first, first + pick([1, 1, 1, 2], random)).join(' '),
        caption,
      };
    }),
  );
  await writeJson(workloadPath(folder), examples satisfies Workload);

  for (const input of IMAGES) {
    const store = storeOf(folder, input);
    for (let photo = 0; photo < stored; photo++) {
      const values = new Float32Array(sizeOf(input.shape)).map(() => 2 * random() - 1);
      await store.add(keyOf(photo), values);
      appendFileSync(join(folder, `${input.name}.float16`), Buffer.from(toFloat16(values).buffer)); // One array, for the peer to map.
    }
    await store.flush();
  }
}
