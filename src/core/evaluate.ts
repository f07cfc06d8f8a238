/** A model's captions for a split, and their scores (section 5.2). */
import { checkOptions, is } from '../io/arguments';
import { UserError } from '../io/errors';
import {
  captionStatistics,
  type ScoreOptions,
  type Scores,
  type Statistics,
  summarizeStatistics,
} from '../metrics/score';
import type { Examples } from './examples';
import { generate, GENERATE_RULES, type Generated } from './generate';
import type { GenerateOptions } from './search-rules';
import type { Model } from './model';
import { trainedOnWarning } from './trained-on';

export interface EvaluateOptions extends GenerateOptions, Pick<ScoreOptions, 'metrics' | 'resamples'> {
  /** Told of what may make a score mislead. By default that goes to standard error. */
  onWarning?(message: string): void;
}

export interface Evaluation extends Scores {
  captions: Generated[];
  /** `compareStatistics` makes a paired test of two of these. */
  statistics: Statistics;
}

/** Each caption is scored against its example's references. An example that has none is captioned, but not scored. */
export async function evaluate(model: Model, split: Examples, options: EvaluateOptions = {}): Promise<Evaluation> {
  checkOptions('evaluate', options, {
    ...GENERATE_RULES,
    metrics: is.list,
    resamples: is.whole,
    onWarning: is.function,
  });
  const { metrics, resamples, onWarning = console.warn, ...decoding } = options;
  if (split?.length === 0) throw new UserError('evaluate was given an empty split.');
  const captions = await generate(model, split, decoding);
  const leak = trainedOnWarning(model, split);
  if (leak) onWarning(leak);
  const all = Array.from(split, ({ image, caption, references = caption ? [caption] : [] }, id) => ({
    ...captions[id],
    ...{ id, references, photo: image },
  }));
  const referenced = all.filter(({ references }) => references.length > 0);
  const scored = referenced.length > 0 ? referenced : all;
  if (scored.length < all.length)
    onWarning(`Only the ${scored.length} of ${all.length} examples that have a reference are scored.`);
  const statistics = await captionStatistics(scored, { metrics, onWarning, imageMatch: split.photos.match });
  return { ...(await summarizeStatistics(statistics, { resamples })), captions, statistics };
}
