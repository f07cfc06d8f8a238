/** Training batches from a split or a mix. Batch number n depends on the seed and n alone, so a run can resume anywhere. */
import { checkOptions, is } from '../io/arguments';
import { type Random, seeded, shuffle } from '../io/random';
import { type Batch, batchOf, type Reader, type Row, rowOf } from './batch';
import { checkInputs, type Examples, type Mix, partsOf } from './examples';

export interface BatchOptions {
  batchSize: number;
  seed?: number;
  /** The number of the first batch, counted from 0. */
  first?: number;
}

/** Each corpus is sorted by length within windows of this many batches: little padding, yet a random order. */
const WINDOW_BATCHES = 50;

/** The split as an endless sequence, shuffled anew for each epoch. */
function endless(model: Reader, split: Examples, seed: number, part: number): (at: number, random: Random) => Row {
  let [epoch, order] = [-1, new Uint32Array()];
  return (at, random) => {
    if (epoch !== Math.floor(at / split.length)) {
      epoch = Math.floor(at / split.length);
      const indices = new Uint32Array(split.length).map((_, index) => index);
      order = shuffle(indices, seeded(seed, 'epoch', part, epoch));
    }
    return rowOf(model, split.draw(order[at % split.length], random), split.photos);
  };
}

/** How many of the first `total` examples each part gives. */
function apportion(total: number, parts: Mix['parts']): number[] {
  return parts.map(({ share }, part) => {
    const own = Math.round((total * share) / parts.slice(part).reduce((sum, later) => sum + later.share, 0));
    total -= own;
    return own;
  });
}

function* stream(model: Reader, parts: Mix['parts'], options: BatchOptions): Generator<Batch, never> {
  const { batchSize = 64, seed = 1, first = 0 } = options;
  const total = parts.reduce((sum, { examples }) => sum + examples.length, 0);
  const size = Math.max(1, Math.min(WINDOW_BATCHES, Math.floor(total / batchSize)));
  const sequences = parts.map(({ examples }, part) => endless(model, examples, seed, part));
  for (let window = Math.floor(first / size); ; window++) {
    const random = seeded(seed, 'window', window);
    // [batch, part]: where the batch starts in that part's sequence.
    const starts = Array.from({ length: size + 1 }, (_, batch) =>
      apportion((window * size + batch) * batchSize, parts),
    );
    const sorted = sequences.map((sequence, part) => {
      const [from, to] = [starts[0][part], starts[size][part]];
      const rows = Array.from({ length: to - from }, (_, offset) => sequence(from + offset, random));
      return rows.sort((a, b) => a.caption.length - b.caption.length);
    });
    const rowsOf = (batch: number): Row[] =>
      sorted.flatMap((rows, part) => rows.slice(...[0, 1].map((end) => starts[batch + end][part] - starts[0][part])));
    const order = shuffle([...Array(size).keys()], random);
    for (const batch of order.slice(Math.max(0, first - window * size))) yield batchOf(model, rowsOf(batch));
  }
}

/** Endless. Each batch of a mix holds its corpora by their shares. */
export function batches(model: Reader, split: Examples | Mix, options: BatchOptions): Generator<Batch, never> {
  checkOptions('batches', options, { batchSize: is.count, seed: is.number, first: is.number });
  const parts = partsOf('batches', split);
  for (const { examples } of parts) checkInputs(model.images, examples.photos);
  return stream(model, parts, options ?? {});
}
