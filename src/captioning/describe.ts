/** Guides and features that are already computed → captions. */
import { setImmediate } from 'node:timers/promises';
import { UserError } from '../io/errors';
import { DEFAULT_SEARCH, type SearchRules, type SearchSettings } from '../model/beam-search';
import type { Model } from '../model/checkpoint';
import { generate } from '../model/generation';
import { phraseConstraint, sampling, wholeCharacters, withoutRepeats } from '../model/search-rules';
import { modelText } from '../text/vocabulary';
import { type ReadFeatures, stackFeatures } from '../training/batches';

const BATCH_SIZE = 64;
const MAX_GUIDE_CHARACTERS = 1000;
/** Each subtoken of a forced guide has beams of its own. */
const MAX_FORCED_SUBTOKENS = 150;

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

export interface Decoding extends Partial<SearchSettings> {
  /** Guarantees the guide in the caption, as whole words. */
  forceGuide?: boolean;
  /** No run of this many subtokens occurs twice, unless a forced guide needs it. */
  noRepeat?: number;
  /** Draws the caption at random, in place of searching for the best. */
  sample?: { seed: number; temperature?: number };
}

export interface DescribeOptions extends Decoding {
  signal?: AbortSignal;
}

function subtokensOf({ vocabulary }: Model, guide: string, forced = false): number[] {
  const refusal = (fault: string): UserError =>
    new UserError(`The guide "${[...guide].slice(0, 30).join('')}…" ${fault}. Give a word or a short phrase.`);
  if (guide.length > MAX_GUIDE_CHARACTERS) throw refusal(`is over ${MAX_GUIDE_CHARACTERS} characters`);
  const subtokens = vocabulary.encode(modelText(guide));
  if (forced && subtokens.length > MAX_FORCED_SUBTOKENS)
    throw refusal(`takes ${subtokens.length} subtokens, and at most ${MAX_FORCED_SUBTOKENS} can be forced`);
  return subtokens;
}

function rulesOf({ vocabulary }: Model, forced: number[][], { noRepeat, sample }: Decoding): SearchRules {
  if (sample?.temperature !== undefined && !(sample.temperature > 0))
    throw new UserError(`The temperature is ${sample.temperature}; it must be above 0.`);
  return {
    constraints: forced.map((guide) =>
      guide.length > 0 ? phraseConstraint(guide, (id) => vocabulary.endsWord(id)) : undefined,
    ),
    filters: [
      ...(forced.length > 0 ? [wholeCharacters(vocabulary)] : []),
      ...(noRepeat ? [withoutRepeats(noRepeat)] : []),
      ...(sample ? [sampling(sample.seed, sample.temperature ?? 1)] : []),
    ],
  };
}

/** For each request of one batch its best captions, best first, each with its subtokens. */
export function describeBatch(
  model: Model,
  requests: readonly Request[],
  options: Decoding,
  onStep?: SearchRules['onStep'],
): (Caption & { subtokens: number[] })[][] {
  const { settings, vocabulary, parameters } = model;
  const guides = requests.map(({ guide }) => subtokensOf(model, guide, options.forceGuide));
  const features = stackFeatures(
    settings.images,
    requests.map(({ readFeatures }) => readFeatures),
  );
  const forced = options.forceGuide ? guides : [];
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const search: SearchSettings = { ...DEFAULT_SEARCH, ...Object.fromEntries(given) };
  search.maxLength += Math.max(0, ...forced.map(({ length }) => length));
  const rules = { ...rulesOf(model, forced, options), onStep };
  return generate({ settings, weights: parameters.weights }, { guides, features }, search, rules).map((best) =>
    best.map((hypothesis) => ({ text: vocabulary.decode(hypothesis.subtokens), ...hypothesis })),
  );
}

/** For each request its best captions, best first. */
export async function describe(
  model: Model,
  requests: readonly Request[],
  options: DescribeOptions = {},
): Promise<Caption[][]> {
  const size = options.forceGuide ? BATCH_SIZE / 8 : BATCH_SIZE;
  const captions: Caption[][] = [];
  for (let start = 0; start < requests.length; start += size) {
    await setImmediate();
    options.signal?.throwIfAborted();
    for (const best of describeBatch(model, requests.slice(start, start + size), options))
      captions.push(best.map(({ text, score, finished }) => ({ text, score, finished })));
  }
  return captions;
}
