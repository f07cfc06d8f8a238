import { type Random, seeded } from '../io/random';
import { groupByImage, type Metric, sumRows } from './metric';

export type Interval = [low: number, high: number];

export interface Resampling {
  resamples: number;
  seed: number;
}

type Rows = readonly (readonly number[])[];
type Aggregate = Metric['aggregate'];
type NamedScores = Record<string, number>;

/** Percentile bootstrap 95% intervals (Efron 1979). `images` names each row's photo: photos are drawn whole. */
export function bootstrapIntervals(
  rows: Rows,
  images: readonly string[],
  aggregate: Aggregate,
  { resamples, seed }: Resampling,
): Record<string, Interval> {
  const columns = columnsByPhoto(rows, images);
  const timesDrawn = new Float64Array(columns[0].length);
  const random = seeded(seed, 'bootstrap');
  const draws = Array.from({ length: resamples }, () => scoresOf(dots(columns, redraw(timesDrawn, random)), aggregate));
  return Object.fromEntries(
    Object.keys(draws[0]).map((name) => {
      const sorted = Float64Array.from(draws, (scores) => scores[name]).sort();
      return [name, [quantile(sorted, 0.025), quantile(sorted, 0.975)]];
    }),
  );
}

/** The paired bootstrap of `first` minus `second`: each draw takes the same photos from both systems. */
export function differenceIntervals(
  first: Rows,
  second: Rows,
  images: readonly string[],
  aggregate: Aggregate,
  resampling: Resampling,
): Record<string, Interval> {
  const width = first[0].length;
  const sideBySide = first.map((row, position) => [...row, ...second[position]]);
  const difference: Aggregate = (summed, count) =>
    subtract(aggregate(summed.slice(0, width), count), aggregate(summed.slice(width), count));
  return bootstrapIntervals(sideBySide, images, difference, resampling);
}

/**
 * Two-sided p-values by approximate randomization (Noreen 1989). If the systems do not differ, swapping their captions
 * of any photo is as likely as not, and gives a difference as large as the one observed about as often.
 */
export function randomizationTest(
  first: Rows,
  second: Rows,
  images: readonly string[],
  aggregate: Aggregate,
  { resamples, seed }: Resampling,
): NamedScores {
  const [firstColumns, secondColumns] = [columnsByPhoto(first, images), columnsByPhoto(second, images)];
  const differenceAfter = (isSwapped: () => boolean): NamedScores => {
    const swapped = firstColumns[0].map(() => Number(isSwapped()));
    const kept = swapped.map((weight) => 1 - weight);
    const mixed = (ofFirst: Float64Array, ofSecond: Float64Array): NamedScores =>
      scoresOf(sumRows([dots(firstColumns, ofFirst), dots(secondColumns, ofSecond)]), aggregate);
    return subtract(mixed(kept, swapped), mixed(swapped, kept));
  };
  const random = seeded(seed, 'randomization');
  const observed = differenceAfter(() => false);
  const draws = Array.from({ length: resamples }, () => differenceAfter(() => random() < 0.5));
  return Object.fromEntries(
    Object.entries(observed).map(([name, difference]) => {
      // The tolerance keeps a tie a tie when the order of addition changes the last bits.
      const asLarge = draws.filter((draw) => Math.abs(draw[name]) >= Math.abs(difference) - 1e-12).length;
      return [name, (asLarge + 1) / (resamples + 1)];
    }),
  );
}

export function subtract(first: NamedScores, second: NamedScores): NamedScores {
  return Object.fromEntries(Object.keys(first).map((name) => [name, first[name] - second[name]]));
}

/**
 * Each statistic summed by photo, and then the photos' numbers of examples. Photos are sorted, so that the order of a
 * file changes no draw.
 */
function columnsByPhoto(rows: Rows, images: readonly string[]): Float64Array[] {
  const photos = groupByImage(images)
    .sort(([a], [b]) => (images[a] < images[b] ? -1 : 1))
    .map((group) => [...sumRows(group.map((position) => rows[position])), group.length]);
  return photos[0].map((_, column) => new Float64Array(photos.map((photo) => photo[column])));
}

function scoresOf(total: number[], aggregate: Aggregate): NamedScores {
  return aggregate(total.slice(0, -1), total[total.length - 1]);
}

/** Draws as many photos as there are, with replacement. */
function redraw(timesDrawn: Float64Array, random: Random): Float64Array {
  const photos = timesDrawn.fill(0).length;
  for (let draw = 0; draw < photos; draw++) timesDrawn[(random() * photos) | 0]++;
  return timesDrawn;
}

/** Each column's weighted sum. Four at a time, since one sum alone makes the processor wait for each addition. */
function dots(columns: Float64Array[], weights: Float64Array): number[] {
  const sums: number[] = [];
  for (let first = 0; first < columns.length; first += 4) {
    const [a, b = a, c = a, d = a] = columns.slice(first, first + 4);
    sums.push(...fourDots(a, b, c, d, weights));
  }
  return sums.slice(0, columns.length);
}

function fourDots(a: Float64Array, b: Float64Array, c: Float64Array, d: Float64Array, weights: Float64Array): number[] {
  let ofA = 0,
    ofB = 0,
    ofC = 0,
    ofD = 0;
  for (let photo = 0; photo < weights.length; photo++) {
    const weight = weights[photo];
    ofA += a[photo] * weight;
    ofB += b[photo] * weight;
    ofC += c[photo] * weight;
    ofD += d[photo] * weight;
  }
  return [ofA, ofB, ofC, ofD];
}

/** The value at rank (n + 1) × share, which suits bootstrap draws (Davison and Hinkley 1997). */
function quantile(sorted: Float64Array, share: number): number {
  const rank = Math.min(Math.max((sorted.length + 1) * share - 1, 0), sorted.length - 1);
  const below = sorted[Math.floor(rank)];
  return below + (rank % 1) * (sorted[Math.ceil(rank)] - below);
}
