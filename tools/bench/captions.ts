/** Text to benchmark on: a real corpus's, or nonsense with the caption lengths of Flickr8k. */
import { readFileSync } from 'node:fs';
import { openCorpus } from '../../src/corpus/open';
import { UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import { pick, type Random, seeded, shuffle } from '../../src/io/random';
import type { Context } from './case';

export interface CaptionedPhoto {
  image: string;
  captions: string[];
}

/** The mean and deviation of the logarithm of a Flickr8k caption's number of words. */
const LOG_LENGTH = { mean: 2.32, deviation: 0.36 };
const CAPTIONS_PER_PHOTO = 5;
const COMMONEST = 'a in the on is and with of two are to at an his while through over her'.split(' ');

/** The first `count` photos of the user's corpus, or as many generated ones with five captions each. */
export async function captionedPhotos({ corpus }: Pick<Context, 'corpus'>, count: number): Promise<CaptionedPhoto[]> {
  if (corpus === undefined) return generated(count);
  const photos = new Map<string, string[]>();
  for await (const { image, caption } of (await openCorpus(corpus, { splits: 'undrawn' })).examples()) {
    if (!photos.has(image) && photos.size === count) break;
    if (caption) photos.set(image, [...(photos.get(image) ?? []), caption]);
  }
  if (photos.size < count)
    throw new UserError(`${corpus} has ${photos.size} photos with captions; this benchmark needs ${count}.`);
  return [...photos].map(([image, captions]) => ({ image, captions }));
}

/** English words by Zipf's law. A photo's captions share a few of them, as real ones do. */
function generated(count: number): CaptionedPhoto[] {
  const random = seeded('benchmark');
  const labels = readFileSync(packagePath('data', 'labels', 'labels.tsv'), 'utf8').match(/^\w+(?=\t)/gm) ?? [];
  const words = [
    ...COMMONEST,
    ...shuffle(
      labels.flatMap((label) => [label, `${label}s`]),
      random,
    ),
  ];
  const word = (): string => words[Math.floor((words.length + 1) ** random()) - 1];
  return Array.from({ length: count }, (_, index) => {
    const topic = Array.from({ length: 8 }, word);
    const caption = (): string =>
      Array.from({ length: captionLength(random) }, () => (random() < 0.4 ? pick(topic, random) : word())).join(' ');
    return { image: `${index}.jpg`, captions: Array.from({ length: CAPTIONS_PER_PHOTO }, caption) };
  });
}

function captionLength(random: Random): number {
  const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return Math.round(Math.exp(LOG_LENGTH.mean + LOG_LENGTH.deviation * normal));
}
