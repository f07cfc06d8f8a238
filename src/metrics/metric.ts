import { UserError } from '../io/errors';

/** One caption to score. Every text is tokenized. */
export interface Item {
  id: string;
  /** The photo. Examples of one photo are resampled together. */
  image: string;
  caption: string[];
  references: string[][];
  guide?: string[];
  /** The classes that have a box in the photo. */
  objects?: string[];
  /** The cosine between the embeddings of the photo and the caption. */
  cosine?: number;
}

/** Statistics per example, aggregated afterwards: resampling then adds rows, and never reads a caption again. */
export interface Metric {
  /** The settings that a reader needs to get the same score. */
  signature: string;
  /** A row per example. */
  statistics(items: readonly Item[]): number[][] | Promise<number[][]>;
  /** Scores by name, from the sum of `count` rows. One row gives that example's scores. */
  aggregate(summed: readonly number[], count: number): Record<string, number>;
}

/** The `aggregate` of a metric whose corpus scores are the means of its columns. */
export function meanOf(...names: string[]): Metric['aggregate'] {
  return (summed, count) => Object.fromEntries(names.map((name, column) => [name, summed[column] / count]));
}

/** METEOR and SPICE try each word of a caption against each word of a reference. */
const MOST_WORDS = 2000;

/** Refuses an example whose caption, the first of its `texts`, or one of whose references is too long for `metric`. */
export function checkLengths(metric: 'meteor' | 'spice', id: string, texts: string[][]): void {
  const long = texts.findIndex(({ length }) => length > MOST_WORDS);
  if (long < 0) return;
  throw new UserError(
    `${long === 0 ? 'The caption' : 'A reference'} of ${id} has ${texts[long].length} words, and ` +
      `${metric.toUpperCase()} takes at most ${MOST_WORDS}. Shorten it, or leave ${metric} out of the metrics.`,
  );
}

export function sumRows(rows: readonly (readonly number[])[]): number[] {
  const summed = new Array<number>(rows[0]?.length ?? 0).fill(0);
  for (const row of rows) for (let column = 0; column < row.length; column++) summed[column] += row[column];
  return summed;
}

/** The positions of each photo's examples, in order of first appearance. */
export function groupByImage(images: readonly string[]): number[][] {
  const groups = new Map<string, number[]>();
  images.forEach((image, position) => groups.get(image)?.push(position) ?? groups.set(image, [position]));
  return [...groups.values()];
}
