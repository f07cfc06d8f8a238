/** Self-critical sequence training (Rennie et al. 2017), the usual second stage after equation 1. */
import * as tf from '@tensorflow/tfjs';
import { checkOptions, is } from '../io/arguments';
import { UserError } from '../io/errors';
import { type OwnMetric, SCORE_OPTIONS, scoreCaptions } from '../metrics/score';
import { mean } from '../metrics/seeds';
import { holdsGuide } from '../text/holding';
import { withCaptions } from './batch';
import { type Examples, type Mix, partsOf } from './examples';
import { bestCaptions } from './generate';
import type { Caption } from './search-rules';
import type { Objective } from './trainer';

export interface SelfCriticalOptions {
  /** A metric's name, or a metric of your own. By default `cider`. Of several scores, as BLEU has, the last counts. */
  reward?: string | OwnMetric;
  /** Trains on the captions of a beam of this width, with their mean reward as the baseline (Cornia et al. 2020). */
  beams?: number;
  seed?: number;
}

/** CIDEr weighs n-grams by the captions of this many of the split's photos. They are counted at each step. */
const DOCUMENTS = 500;

/**
 * An objective for `fit` on `train`. For each example the model draws one caption, and makes it likelier by as much as
 * its reward exceeds that of its own greedy caption. The references are the example's own caption, and the split's
 * others of its photo that hold its guide.
 */
export function selfCritical(train: Examples | Mix, options: SelfCriticalOptions = {}): Objective {
  const rules = { beams: is.count, seed: is.number };
  checkOptions('selfCritical', options, { reward: (one, name) => SCORE_OPTIONS.metrics([one], name), ...rules });
  const { reward = 'cider', beams, seed = 1 } = options;
  if (beams === 1) throw new UserError('Self-critical training needs 2 beams or more: one cannot beat its own mean.');
  const [{ examples: split }, ...others] = partsOf('selfCritical', train);
  if (others.length > 0) throw new UserError('Self-critical training takes one corpus, and was given a mix.');
  const told = new Map<string, string[]>();
  for (const { image, caption } of split) told.set(image, [...(told.get(image) ?? []), caption]);
  const documents = told.size > 1 ? [...told.values()].slice(0, DOCUMENTS) : undefined;
  let advantages: number[] = [];

  /** Of each example's captions. */
  async function rewards(examples: Examples, captions: Caption[][]): Promise<number[][]> {
    let count = 0;
    const items = Array.from(examples, ({ image, guide, caption, references }, place) => {
      const holding = (told.get(image) ?? []).filter((other) => !guide || holdsGuide(other, guide));
      const shared = { image, photo: image, guide, references: references ?? [...new Set([caption, ...holding])] };
      return captions[place].map(({ text }) => ({ ...shared, id: count++, caption: text }));
    });
    const scoring = { metrics: [reward], resamples: 0, documents, imageMatch: split.photos.match };
    const { perExample } = await scoreCaptions(items.flat(), scoring);
    return items.map((own) => own.map(({ id }) => Object.values(perExample[id]).at(-1) as number));
  }

  const objective: Objective = (model, batch) => tf.mul(model.loss(batch), advantages); // −advantage · log p(tried)
  objective.prepare = async (model, batch, number) => {
    const examples = split.with(batch.examples);
    const search = beams ? { width: beams } : { width: 1, sample: { seed: seed + number * 1e6 } };
    const tried = await bestCaptions(model, examples, search);
    const greedy = beams ? undefined : await bestCaptions(model, examples, { width: 1 });
    const earned = await rewards(examples, greedy?.map((own, place) => [...tried[place], ...own]) ?? tried);
    advantages = earned.flatMap((own) => (beams ? own.map((value) => value - mean(own)) : own[0] - own[1]));
    const captions = tried.flatMap((own, example) => own.map(({ subtokens }) => ({ example, subtokens })));
    return withCaptions(model, batch, captions);
  };
  return objective;
}
