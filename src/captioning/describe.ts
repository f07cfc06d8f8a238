import { setImmediate } from 'node:timers/promises';
import { UserError } from '../io/errors';
import { DEFAULT_SEARCH, type SearchSettings } from '../model/beam-search';
import type { Model } from '../model/checkpoint';
import { generate } from '../model/generation';
import { modelText } from '../text/vocabulary';
import { type ReadFeatures, stackFeatures } from '../training/batches';

const BATCH_SIZE = 64;
const MAX_GUIDE_CHARACTERS = 1000;

export interface Caption {
  text: string;
  /** The log-probability after the length penalty. */
  score: number;
  /** False if the caption was cut off at the longest length allowed. */
  finished: boolean;
}

export interface Request {
  guide: string;
  readFeatures: ReadFeatures;
}

export interface DescribeOptions extends Partial<SearchSettings> {
  signal?: AbortSignal;
}

/** For each request its best captions, best first, from features that are already computed. */
export async function describe(
  { settings, vocabulary, parameters }: Model,
  requests: readonly Request[],
  options: DescribeOptions = {},
): Promise<Caption[][]> {
  const long = requests.find(({ guide }) => guide.length > MAX_GUIDE_CHARACTERS);
  if (long)
    throw new UserError(
      `The guide "${long.guide.slice(0, 30)}…" is over ${MAX_GUIDE_CHARACTERS} characters. Give a word or a phrase.`,
    );
  const captions: Caption[][] = [];
  for (let start = 0; start < requests.length; start += BATCH_SIZE) {
    await setImmediate();
    options.signal?.throwIfAborted();
    const batch = requests.slice(start, start + BATCH_SIZE);
    const guides = batch.map(({ guide }) => vocabulary.encode(modelText(guide)));
    const features = stackFeatures(
      settings.images,
      batch.map(({ readFeatures }) => readFeatures),
    );
    for (const best of generate(
      { settings, weights: parameters.weights },
      { guides, features },
      { ...DEFAULT_SEARCH, ...options },
    ))
      captions.push(
        best.map(({ subtokens, score, finished }) => ({ text: vocabulary.decode(subtokens), score, finished })),
      );
  }
  return captions;
}
