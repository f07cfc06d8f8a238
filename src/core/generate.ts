/** Captions for a split's photos and guides, by beam search (section 5.1); and the probability of captions that it has. */
import * as tf from '@tensorflow/tfjs';
import { checkOptions, is } from '../io/arguments';
import { UserError } from '../io/errors';
import { type Batch, batchOf, disposeBatch, rowOf } from './batch';
import { beamSearch, DEFAULT_SEARCH, type SearchSettings } from './beam-search';
import { Examples, provideInputs } from './examples';
import type { Model } from './model';
import type { Found, GenerateOptions, Search } from './search-rules';
import { forcing, sampling, withoutRepeats } from './search-rules';

export interface Generated {
  image: string;
  guide: string;
  caption: string;
}

export const GENERATE_RULES = {
  ...{ width: is.count, lengthPenalty: is.number, minLength: is.whole, maxLength: is.count, noRepeat: is.count },
  ...{ forceGuide: is.boolean, sample: is.object, adjust: is.function },
  ...{ onStep: is.function, onProgress: is.function, signal: is.object },
};

const BATCH_SIZE = 64;
/** Each leaves room for a paragraph of 300 words. A forced guide takes a step for each of its subtokens. */
const [MAX_GUIDE_CHARACTERS, MAX_FORCED_SUBTOKENS] = [2000, 600];

function checkSplit(call: string, split: Examples): void {
  if (!(split instanceof Examples))
    throw new UserError(`${call} takes a split, such as data.test. data.test.with(list) makes one of a list.`);
}

/**
 * Gives `work` the split's examples a batch at a time, and returns its results in order. With two `lanes`, one batch's
 * search goes on while the other's graph runs.
 */
async function inBatches<Result>(
  model: Model,
  split: Examples,
  { onProgress, signal }: GenerateOptions,
  lanes: number,
  work: (batch: Batch) => Promise<Result[]>,
): Promise<Result[]> {
  if (split.length > 0) await provideInputs(model.images, split, signal);
  const results: Result[][] = [];
  let [begun, done] = [0, 0];
  const lane = async (): Promise<void> => {
    while (begun < split.length) {
      signal?.throwIfAborted();
      const [first, length] = [begun, Math.min(BATCH_SIZE, split.length - begun)];
      begun += length;
      const rows = Array.from({ length }, (_, row) => rowOf(model, { ...split.at(first + row) }, split.photos));
      const batch = batchOf(model, rows);
      results[first / BATCH_SIZE] = await work(batch).finally(() => disposeBatch(batch));
      done += length;
      onProgress?.(done, split.length);
    }
  };
  const running = Array.from({ length: lanes }, lane);
  // After a fault no batch is begun, and those that were begun end before it is thrown.
  await Promise.all(running).finally(() => ((begun = split.length), Promise.allSettled(running)));
  return results.flat();
}

/** For each example its best captions, best first, each with its subtokens. */
export async function bestCaptions(model: Model, split: Examples, options: GenerateOptions = {}): Promise<Found[][]> {
  checkOptions('generate', options, GENERATE_RULES);
  checkOptions('sample', options.sample, { seed: is.number, temperature: is.positive, topK: is.count, topP: is.share });
  checkSplit('generate', split);
  const usual: Search = (...args) => searched(model, ...args);
  return (model.search?.(usual) ?? usual)(split, options);
}

async function searched(model: Model, split: Examples, options: GenerateOptions): Promise<Found[][]> {
  const { forceGuide, noRepeat, sample, adjust, onStep, signal } = options;
  const { tokenizer } = model;
  const never = [tokenizer.padding, tokenizer.start].filter((id) => id !== tokenizer.end);
  const rules = [adjust, noRepeat && withoutRepeats(noRepeat), sample && sampling(sample)].flatMap(
    (rule) => rule || [],
  );
  const inputs = split.map(({ guide = '', ...example }) => {
    const refuse = (limit: string): never => {
      const opening = [...guide].slice(0, 30).join('');
      throw new UserError(`The guide "${opening}…" is over ${limit}. Give a word or a short phrase.`);
    };
    if (guide.length > MAX_GUIDE_CHARACTERS) refuse(`${MAX_GUIDE_CHARACTERS} characters`);
    if (forceGuide && tokenizer.encode(guide).length > MAX_FORCED_SUBTOKENS)
      refuse(`the ${MAX_FORCED_SUBTOKENS} subtokens that can be forced`);
    return { ...example, guide };
  });

  // Rules and `onStep` see the examples in order.
  const lanes = model.overlaps && rules.length === 0 && !onStep ? 2 : 1;
  return inBatches(model, inputs, options, lanes, async (batch) => {
    const { examples } = batch;
    const forced = examples.map(({ guide }) => (forceGuide ? tokenizer.encode(guide) : []));
    const search = { ...DEFAULT_SEARCH };
    for (const key of Object.keys(search) as (keyof SearchSettings)[]) search[key] = options[key] ?? search[key];
    search.maxLength += Math.max(...forced.map(({ length }) => length));
    const best =
      forceGuide || rules.length > 0 ? undefined : Math.min(tokenizer.pieces.length, search.width + 1 + never.length);
    const decoder = model.decoder(batch);
    const found = await beamSearch(
      async (beams) => {
        await tf.nextFrame(); // Lets plots update, and interrupts arrive.
        signal?.throwIfAborted();
        onStep?.(beams);
        return decoder.step(beams, best);
      },
      examples.length,
      search,
      {
        ...{ end: tokenizer.end, never },
        constraints: forced.map((guide) => (guide.length > 0 ? forcing(tokenizer, guide) : undefined)),
        adjust:
          rules.length === 0
            ? undefined
            : (next, { example, subtokens }) =>
                rules.forEach((rule) => rule(next, { example: examples[example], subtokens })),
      },
    ).finally(() => decoder.dispose());
    return found.map((each) =>
      each.map((hypothesis) => ({ text: tokenizer.decode(hypothesis.subtokens), ...hypothesis })),
    );
  });
}

/** A caption for each example, in order. */
export async function generate(model: Model, split: Examples, options: GenerateOptions = {}): Promise<Generated[]> {
  checkSplit('generate', split);
  // A photo's examples often share a guide, and a model may read only one of the two. Each input is decoded once.
  const { adjust, sample, forceGuide } = options ?? {};
  const inputs = Array.from(split, ({ image, guide = '' }, index) => {
    const key = adjust || sample ? [index] : [(model.guided || forceGuide) && guide, model.images.length > 0 && image];
    return { image, guide, key: JSON.stringify(key) };
  });
  const places = new Map<string, number>();
  const distinct = split.filter(
    (_, index) => !places.has(inputs[index].key) && places.set(inputs[index].key, places.size),
  );
  const best = await bestCaptions(model, distinct, options);
  return inputs.map(({ image, guide, key }) => ({ image, guide, caption: best[places.get(key) as number][0].text }));
}

/** log p(caption | image, guide) of each example's own caption, in order. */
export async function logProbabilities(
  model: Model,
  split: Examples,
  options: Pick<GenerateOptions, 'onProgress' | 'signal'> = {},
): Promise<number[]> {
  checkOptions('logProbabilities', options, { onProgress: is.function, signal: is.object });
  checkSplit('logProbabilities', split);
  return inBatches(model, split, options, 1, async (batch) => {
    await tf.nextFrame();
    const losses = tf.tidy(() => model.loss(batch));
    return Array.from(await losses.data().finally(() => losses.dispose()), (loss) => -loss);
  });
}
