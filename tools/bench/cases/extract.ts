/** JPEG files to SigLIP's and DETR's features on disk. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { openCorpus } from '../../../src/corpus/open';
import { UserError } from '../../../src/io/errors';
import { decodePhoto } from '../../../src/vision/decode';
import { DETR_WEIGHTS, detrSize } from '../../../src/vision/detr';
import { SIGLIP } from '../../../src/vision/siglip';
import { type Case, type Context, ourWorker, peerWorker, PYTORCH } from '../case';

export interface ExtractSettings {
  folder: string;
  /** Each with the size at which DETR sees it. */
  photos: { path: string; width: number; height: number }[];
}

const PHOTOS = 8;
/** Four common sizes of COCO's photos. */
const SIZES = [
  [640, 480],
  [640, 427],
  [480, 640],
  [500, 375],
];

/** Blurred noise, whose JPEG is about as long as a photo's. */
function generatedPhoto(index: number): Promise<Buffer> {
  const [width, height] = SIZES[index % SIZES.length];
  const noise = { type: 'gaussian', mean: 128, sigma: 60 } as const;
  return sharp({ create: { width, height, channels: 3, background: 'grey', noise } })
    .blur(1)
    .jpeg({ quality: 92 })
    .toBuffer();
}

async function corpusPhotos(path: string, count: number): Promise<Buffer[]> {
  const corpus = await openCorpus(path, { splits: 'undrawn' });
  const images = new Set<string>();
  for await (const { image } of corpus.examples()) if (images.add(image).size === count) break;
  if (images.size < count) throw new UserError(`${path} has ${images.size} photos; this benchmark needs ${count}.`);
  return Promise.all([...images].map((image) => corpus.photo(image)));
}

/** JPEG files: the corpus's, or else generated ones. */
export function photosFor({ corpus }: Context, length: number): Promise<Buffer[]> {
  return corpus
    ? corpusPhotos(corpus, length)
    : Promise.all(Array.from({ length }, (_, index) => generatedPhoto(index)));
}

export const extract: Case = {
  unit: 'photos',
  peer: 'transformers',
  target: 1.2,
  requirements: PYTORCH,
  async prepare(context) {
    const { folder, quick } = context;
    const files = await photosFor(context, quick ? 1 : PHOTOS);
    const settings: ExtractSettings = { folder, photos: [] };
    for (const [index, bytes] of files.entries()) {
      const path = join(folder, `${index}.jpg`);
      const { width, height } = await decodePhoto(bytes, detrSize);
      writeFileSync(path, bytes);
      settings.photos.push({ path, width, height });
    }
    return {
      ours: ourWorker('extract', settings),
      peer: peerWorker(context, 'extract', { ...settings, siglip: SIGLIP, detr: DETR_WEIGHTS }),
    };
  },
};
