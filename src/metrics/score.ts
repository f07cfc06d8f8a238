import { readFileSync } from 'node:fs';
import { checkArgument, checkOptions, is, type Rule } from '../io/arguments';
import { UserError } from '../io/errors';
import { packagePath } from '../io/paths';
import { tokenize } from '../text/tokenizer';
import { CATALOG, METRIC_NAMES, type MetricName, metricNames } from './catalog';
import { listIds, SCORED_CAPTION, type ScoredCaption, toItems } from './items';
import { type Item, meanOf, type Metric, sumRows } from './metric';
import {
  bootstrapIntervals,
  differenceIntervals,
  type Interval,
  randomizationTest,
  type Resampling,
  subtract,
} from './resampling';
import { warnings } from './warnings';

export type { MetricName, ScoredCaption };

/** What pycocoevalcap reports. */
const STANDARD_METRICS: readonly MetricName[] = ['bleu', 'rouge', 'cider', 'meteor', 'spice'];

/** A metric of the user's own. It is given raw text, and its score for a corpus is the mean over the examples. */
export interface OwnMetric {
  name: string;
  score(example: { caption: string; references: string[]; guide?: string }): number;
}

export interface ResampleOptions {
  /** Draws for the intervals and the paired test: 1,000 by default; 0 gives no intervals. */
  resamples?: number;
  seed?: number;
}

export interface ScoreOptions extends ResampleOptions {
  /** By default bleu, rouge, cider, meteor and spice. */
  metrics?: readonly (string | OwnMetric)[];
  /** The path of METEOR's paraphrase table. Without it, that stage is left out. */
  meteorParaphrases?: string;
  /** Another corpus for CIDEr's document frequencies: for each of its images, the raw references. */
  documents?: readonly (readonly string[])[];
  /** The cosine of each photo and caption, for `match`. */
  imageMatch?: (pairs: { photo: string; caption: string }[]) => Promise<number[]>;
  /** Told of what may make a score mislead, such as empty captions or a corpus of one image. */
  onWarning?: (message: string) => void;
}

const OWN_METRIC = is.objectWith({ name: is.string, score: is.function });

export const SCORE_OPTIONS: Record<keyof ScoreOptions, Rule> = {
  metrics: is.listOf((metric, name) => (typeof metric === 'string' ? undefined : OWN_METRIC(metric, name))),
  meteorParaphrases: is.string,
  documents: is.listOf(is.listOf(is.string)),
  imageMatch: is.function,
  onWarning: is.function,
  resamples: is.whole,
  seed: is.number,
};

export interface Scores {
  scores: Record<string, number>;
  /** 95% bootstrap intervals. Empty when there is only one photo, or `resamples` is 0. */
  intervals: Record<string, Interval>;
  perExample: Record<string, Record<string, number>>;
  signature: string;
}

/** A system's statistics per example. It is plain JSON and holds no text, so it can be stored and compared later. */
export interface Statistics {
  version: 1;
  signature: string;
  ids: string[];
  images: string[];
  /** By the metric's name. One that is not in the catalog is a user's own, with one number an example. */
  rows: Record<string, number[][]>;
}

const STATISTICS = is.objectWith({ ids: is.list, images: is.list, rows: is.object });

/** By score: the first system minus the second, the 95% interval of that difference, and its two-sided p-value. */
export interface Comparison {
  differences: Record<string, number>;
  differenceIntervals: Record<string, Interval>;
  pValues: Record<string, number>;
}

/** Scores captions on pycocoevalcap's scale. */
export async function scoreCaptions(captions: readonly ScoredCaption[], options: ScoreOptions = {}): Promise<Scores> {
  return summarizeStatistics(await statisticsFor('scoreCaptions', captions, options), options);
}

/** The first half of `scoreCaptions`: all the work that reads text. */
export function captionStatistics(captions: readonly ScoredCaption[], options: ScoreOptions = {}): Promise<Statistics> {
  return statisticsFor('captionStatistics', captions, options);
}

async function statisticsFor(
  call: string,
  captions: readonly ScoredCaption[],
  options: ScoreOptions,
): Promise<Statistics> {
  checkArgument(call, 'captions', captions, is.listOf(SCORED_CAPTION));
  checkOptions(call, options, SCORE_OPTIONS);
  const { metrics = STANDARD_METRICS } = options;
  const own = metrics.filter((metric) => typeof metric !== 'string');
  const named = metrics.filter((metric) => typeof metric === 'string');
  const names = own.length > 0 && named.length === 0 ? [] : metricNames(named);
  const items = toItems(captions, names);
  if (options.documents && options.documents.length < 2) {
    throw new UserError("CIDEr's document frequencies need a corpus of two images or more.");
  }
  if (options.onWarning)
    for (const warning of warnings(captions, items, names, options.documents !== undefined)) options.onWarning(warning);
  if (names.includes('match')) await addCosines(items, captions, options);
  const documents = options.documents?.map((references) => references.map(tokenize));
  const signatures = describeCorpus(items);
  const rows: Statistics['rows'] = {};
  const taken = new Set<string>(['', '__proto__', ...METRIC_NAMES]);
  for (const name of names) {
    const metric = await CATALOG[name].load({ documents, paraphrases: options.meteorParaphrases });
    rows[name] = await metric.statistics(items);
    signatures.push(metric.signature);
    for (const score of Object.keys(metric.aggregate(rows[name][0], 1))) taken.add(score);
  }
  for (const metric of own) {
    if (taken.has(metric.name))
      throw new UserError(`${call}: "${metric.name}" is taken. Give your metric another name.`);
    taken.add(metric.name);
    rows[metric.name] = captions.map(({ id, caption, references, guide }) => {
      const score = metric.score({ caption, references, guide });
      checkArgument(call, `the score "${metric.name}" of caption ${id}`, score, is.number);
      return [score];
    });
    signatures.push(`own:${metric.name}`);
  }
  const [ids, images] = [items.map(({ id }) => id), items.map(({ image }) => image)];
  return { version: 1, signature: signatures.join('|'), ids, images, rows };
}

/** The second half of `scoreCaptions`: scores and intervals from statistics. */
export async function summarizeStatistics(statistics: Statistics, options: ResampleOptions = {}): Promise<Scores> {
  const { ids, images } = statistics;
  const resampling = resamplingOf(options);
  const withIntervals = resampling.resamples > 0 && new Set(images).size > 1;
  const { rows, aggregate } = await sideBySide(statistics, Object.keys(statistics.rows));
  return {
    scores: aggregate(sumRows(rows), rows.length),
    intervals: withIntervals ? bootstrapIntervals(rows, images, aggregate, resampling) : {},
    perExample: Object.fromEntries(ids.map((id, position) => [id, aggregate(rows[position], 1)])),
    signature:
      statistics.signature + (withIntervals ? `|resamples:${resampling.resamples}|seed:${resampling.seed}` : ''),
  };
}

/** The paired test of two systems on the same examples, in any order, for every metric that both have. */
export async function compareStatistics(
  first: Statistics,
  second: Statistics,
  options: ResampleOptions = {},
): Promise<Comparison> {
  checkArgument('compareStatistics', 'first', first, STATISTICS);
  checkArgument('compareStatistics', 'second', second, STATISTICS);
  // One set of options may serve both this call and `captionStatistics`.
  checkOptions<ScoreOptions>('compareStatistics', options, SCORE_OPTIONS);
  const resampling = resamplingOf(options);
  if (resampling.resamples === 0) throw new UserError('A paired test needs resamples above 0.');
  const names = Object.keys(first.rows).filter((name) => Object.hasOwn(second.rows, name));
  const { rows, aggregate } = await sideBySide(first, names);
  const unordered = (await sideBySide(second, names)).rows;
  const others = pairUp(first.ids, second.ids).map((position) => unordered[position]);
  const paired = [rows, others, first.images, aggregate, resampling] as const;
  return {
    differences: subtract(aggregate(sumRows(rows), rows.length), aggregate(sumRows(others), others.length)),
    differenceIntervals: new Set(first.images).size > 1 ? differenceIntervals(...paired) : {},
    pValues: randomizationTest(...paired),
  };
}

/** Several metrics as one, with their rows joined end to end, so that each resample is drawn once. */
async function sideBySide(
  { ids, rows }: Statistics,
  names: string[],
): Promise<{ rows: number[][]; aggregate: Metric['aggregate'] }> {
  const metrics = await Promise.all(
    names.map((name) =>
      Object.hasOwn(CATALOG, name) ? CATALOG[name as MetricName].load({}) : { aggregate: meanOf(name) },
    ),
  );
  const widths = names.map((name) => rows[name][0].length);
  return {
    rows: ids.map((_, position) => ([] as number[]).concat(...names.map((name) => rows[name][position]))),
    aggregate(summed, count) {
      const scores = {};
      for (let at = 0, start = 0; at < metrics.length; start += widths[at++]) {
        Object.assign(scores, metrics[at].aggregate(summed.slice(start, start + widths[at]), count));
      }
      return scores;
    },
  };
}

/** Where each of the first system's ids stands in the second. */
function pairUp(first: string[], second: string[]): number[] {
  const positions = new Map(second.map((id, position) => [id, position]));
  const inFirst = new Set(first);
  const unpaired = [...first.filter((id) => !positions.has(id)), ...second.filter((id) => !inFirst.has(id))];
  if (unpaired.length > 0) {
    throw new UserError(`A paired test needs the same examples from both systems. Only one has: ${listIds(unpaired)}.`);
  }
  return first.map((id) => positions.get(id)!);
}

function resamplingOf({ resamples = 1000, seed = 0 }: ResampleOptions): Resampling {
  return { resamples, seed };
}

async function addCosines(items: Item[], captions: readonly ScoredCaption[], options: ScoreOptions): Promise<void> {
  if (!options.imageMatch) throw new UserError('The metric "match" needs the option imageMatch.');
  const worded = [...items.keys()].filter((position) => items[position].caption.length > 0);
  const cosines = await options.imageMatch(
    worded.map((position) => ({ photo: captions[position].photo!, caption: captions[position].caption })),
  );
  worded.forEach((position, index) => (items[position].cosine = cosines[index]));
}

function describeCorpus(items: Item[]): string[] {
  const { name, version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as Record<string, string>;
  const counts = [...new Set(items.map(({ references }) => references.length))].sort((a, b) => a - b);
  return [
    `${name}:${version}`,
    `examples:${items.length}`,
    `photos:${new Set(items.map(({ image }) => image)).size}`,
    `refs:${counts.length === 1 ? counts[0] : `${counts[0]}-${counts.at(-1)}`}`,
    'tok:ptb-3.4.1,lower',
  ];
}
