import { basename } from 'node:path';
import { hashId, PhotoSet } from './photo-set';
import type { Split } from './types';

/** The shares of the photos that are held out of training. */
export type HeldOut = Record<'dev' | 'test', number>;

export const DEV_AND_TEST: HeldOut = { dev: 0.1, test: 0.1 };
/** As the paper splits Visual Genome (section 4.1). */
export const DEV_ONLY: HeldOut = { dev: 0.1, test: 0 };

/** The split that a word names. Karpathy's `restval` is training data. */
export function splitCalled(text: string): Split | undefined {
  const word = text.normalize('NFKC').replace(/\.$/, '');
  if (/^(train|training|restval)$/i.test(word)) return 'train';
  if (/^(dev|development|val|valid|validation)$/i.test(word)) return 'dev';
  return /^(test|testing)$/i.test(word) ? 'test' : undefined;
}

/** The split that a file or folder is named after, as `captions_val2014.json` is. */
export function splitInName(path: string): Split | undefined {
  const words = basename(path).split(/[^a-z]+/i);
  return words.map(splitCalled).find(Boolean);
}

/** What is left to draw in a corpus whose splits are its files: nothing if one of them is held out. */
export function heldOutOf(paths: string[]): HeldOut | undefined {
  const splits = paths.map(splitInName);
  if (splits.includes('dev') || splits.includes('test')) return undefined;
  return splits.includes('train') ? DEV_ONLY : DEV_AND_TEST;
}

/**
 * Ranks the photos by a seeded hash, and holds out the first. So the shares are exact, and a photo's split does not
 * depend on the order of the rows. Each share gets a photo, as long as one is left for training.
 */
export async function drawSplits(examples: AsyncIterable<{ image: string }>, heldOut: HeldOut, seed: number) {
  const photos = new PhotoSet(seed);
  for await (const { image } of examples) photos.add(image);
  const countOf = (share: number, left: number): number =>
    Math.min(share > 0 ? Math.max(1, Math.round(share * photos.size)) : 0, left - 1);
  const devCount = countOf(heldOut.dev, photos.size);
  const testCount = countOf(heldOut.test, photos.size - devCount);
  const hashes = photos.sortedHashes();
  const [firstTest, firstTrain] = [hashes[devCount], hashes[devCount + testCount]];
  return (image: string): Split => {
    const hash = hashId(image, seed);
    if (hash < firstTest) return 'dev';
    return hash < firstTrain ? 'test' : 'train';
  };
}
