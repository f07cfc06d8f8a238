/** Self-critical sequence training (Rennie et al. 2017), the usual second stage after equation 1. */
import * as tf from '@tensorflow/tfjs';
import { checkOptions, is } from '../io/arguments';
import { UserError } from '../io/errors';
import { type OwnMetric, SCORE_OPTIONS, scoreCaptions } from '../metrics/score';
import { holdsGuide } from '../text/holding';
import { withCaptions } from './batch';
import { type Examples, type GuidedExample, type Mix, partsOf } from './examples';
import { bestCaptions } from './generate';
import type { Caption } from './search-rules';
import type { Objective } from './trainer';

export interface SelfCriticalOptions {
  /** A metric's name, or a metric of your own. By default `cider`. Of several scores, as BLEU has, the last counts. */
  reward?: string | OwnMetric;
  seed?: number;
}

/** An example's own caption, and the split's others of its photo that hold its guide. */
function referencesIn(split: Examples): (example: GuidedExample) => string[] {
  const told = new Map<string, string[]>();
  for (const { image, caption } of split) told.set(image, [...(told.get(image) ?? []), caption]);
  return ({ image, guide, caption }) => [
    ...new Set([caption, ...(told.get(image) ?? []).filter((other) => !guide || holdsGuide(other, guide))]),
  ];
}

/**
 * An objective for `fit` on `train`. For each example the model draws one caption, and makes it likelier by as much as
 * its reward exceeds that of its own greedy caption. CIDEr weighs n-grams by the references of the batch.
 */
export function selfCritical(train: Examples | Mix, options: SelfCriticalOptions = {}): Objective {
  checkOptions('selfCritical', options, { reward: (one, name) => SCORE_OPTIONS.metrics([one], name), seed: is.number });
  const { reward = 'cider', seed = 1 } = options;
  const [{ examples: split }, ...others] = partsOf('selfCritical', train);
  if (others.length > 0) throw new UserError('Self-critical training takes one corpus, and was given a mix.');
  const [{ photos }, referencesOf] = [split, referencesIn(split)];
  let advantages: number[] = [];

  async function rewards(examples: Examples, captions: Caption[][]): Promise<number[]> {
    const items = Array.from(examples, (example, id) => {
      const { image, guide, references = referencesOf(example) } = example;
      return { id, image, photo: image, guide, references, caption: captions[id][0].text };
    });
    const { perExample } = await scoreCaptions(items, { metrics: [reward], resamples: 0, imageMatch: photos.match });
    return items.map(({ id }) => Object.values(perExample[id]).at(-1) as number);
  }

  const objective: Objective = (model, batch) => tf.mul(model.loss(batch), advantages); // −advantage · log p(drawn)
  objective.prepare = async (model, batch, number) => {
    const examples = split.with(batch.examples);
    const drawn = await bestCaptions(model, examples, { width: 1, sample: { seed: seed + number * 1e6 } });
    const baseline = await rewards(examples, await bestCaptions(model, examples, { width: 1 }));
    advantages = (await rewards(examples, drawn)).map((value, place) => value - baseline[place]);
    const captions = drawn.map(([{ subtokens }], example) => ({ example, subtokens }));
    return withCaptions(model, batch, captions);
  };
  return objective;
}
