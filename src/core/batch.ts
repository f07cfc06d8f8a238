/** Examples as tensors. A model sees nothing else, so its loss is a function of tensors that can be traced. */
import * as tf from '@tensorflow/tfjs';
import type { Random } from '../io/random';
import { filledTensor } from '../tensor/filled';
import { nextState } from '../text/holding';
import type { Tokenizer } from '../text/vocabulary';
import type { GuidedExample, ImageInput, Photos } from './examples';

/** `tf.dispose(batch)` frees it. */
export type Batch = {
  examples: GuidedExample[];
  /** By image input: [example, region, width]. */
  features: Record<string, tf.Tensor>;
  /** The guide's subtokens and the end mark, which alone stands for no guide: [example, guide position]. */
  guides: tf.Tensor;
  /** 1 where `guides` is not padding. */
  guideMask: tf.Tensor;
  /** What the decoder reads: the start mark and the caption. This and all below are [example, position]. */
  subtokens: tf.Tensor;
  /** What it should write: the caption and the end mark. */
  labels: tf.Tensor;
  /** 1 where `labels` is not padding. */
  mask: tf.Tensor;
  /** How far the caption has got with saying its guide: 0 not begun, 1 begun, 2 said. */
  guideStage: tf.Tensor;
  /** The guide's next subtoken that is still to be said, or −1. */
  guideNext: tf.Tensor;
  /** While `fit` trains: zeroes a share of its argument's values. */
  dropout?: (x: tf.Tensor) => tf.Tensor;
};

export const disposeBatch = (batch: Batch): void => tf.dispose({ ...batch, examples: [], dropout: undefined });

/** What decides a model's batches. */
export interface Reader {
  tokenizer: Tokenizer;
  images: readonly ImageInput[];
  guided: boolean;
}

/** An example with its subtokens, and where its features are. */
export interface Row {
  example: GuidedExample;
  photos: Photos;
  guide: number[];
  caption: number[];
}

export function rowOf({ tokenizer, guided }: Reader, example: GuidedExample, photos: Photos): Row {
  const { guide = '', caption = '' } = example;
  return { example, photos, guide: tokenizer.encode(guided ? guide : ''), caption: tokenizer.encode(caption) };
}

/** Lengths are rounded up, by 2 below 32 and by more above, so that batches come in a few shapes. */
function bucket(length: number): number {
  const step = 2 ** Math.max(1, Math.floor(Math.log2(length)) - 3);
  return Math.ceil(length / step) * step;
}

function padded(rows: number[][], padding: number, dtype: tf.DataType = 'int32'): tf.Tensor {
  const length = bucket(Math.max(...rows.map((row) => row.length)));
  const values = rows.flatMap((row) => row.concat(Array<number>(length - row.length).fill(padding)));
  return tf.tensor2d(values, [rows.length, length], dtype);
}

const maskOf = (rows: number[][]): tf.Tensor =>
  padded(
    rows.map((row) => row.map(() => 1)),
    0,
    'float32',
  );

/** `guideStage` and `guideNext` before each of the caption's subtokens, and after its last. */
export function guideProgress({ pieces }: Tokenizer, guide: number[], caption: readonly number[]): [number, number][] {
  const states = [0];
  for (const id of caption) states.push(nextState(guide, states[states.length - 1], id, pieces[id]));
  return states.map((state) => (state >= guide.length ? [2, -1] : [Math.min(state, 1), guide[state]]));
}

function textTensors(
  tokenizer: Tokenizer,
  rows: Pick<Row, 'guide' | 'caption'>[],
): Omit<Batch, 'examples' | 'features' | 'dropout'> {
  const { start, end, padding } = tokenizer;
  const guides = rows.map(({ guide }) => [...guide, end]);
  const read = rows.map(({ caption }) => [start, ...caption]);
  const labels = rows.map(({ caption }) => [...caption, end]);
  const progress = rows.map(({ guide, caption }) => guideProgress(tokenizer, guide, caption));
  const [stages, next] = [0, 1].map((part) => progress.map((row) => row.map((pair) => pair[part])));
  return {
    guides: padded(guides, padding),
    guideMask: maskOf(guides),
    subtokens: padded(read, padding),
    labels: padded(labels, padding),
    mask: maskOf(labels),
    guideStage: padded(stages, 2),
    guideNext: padded(next, -1),
  };
}

export function batchOf({ tokenizer, images }: Reader, rows: Row[]): Batch {
  const tensors = tf.tidy(() => {
    const features = images.map(({ name, feature, shape: [regions, width] }) => {
      const size = regions * width;
      const fill = (values: Float32Array): void =>
        rows.forEach(({ example, photos }, row) =>
          photos.read(example.image, feature, values.subarray(row * size, (row + 1) * size)),
        );
      return [name, filledTensor([rows.length, regions, width], fill)];
    });
    return { features: Object.fromEntries(features), ...textTensors(tokenizer, rows) };
  });
  return { examples: rows.map(({ example }) => example), ...tensors };
}

/** A batch with a row for each of `captions`, on the photo and the guide of the example that it names. */
export function withCaptions(
  { tokenizer, guided }: Reader,
  { examples, features, dropout }: Batch,
  captions: readonly { example: number; subtokens: readonly number[] }[],
): Batch {
  const places = captions.map(({ example }) => example);
  const rows = captions.map(({ example, subtokens }) => ({
    guide: tokenizer.encode(guided ? examples[example].guide : ''),
    caption: [...subtokens],
  }));
  return {
    examples: rows.map(({ caption }, row) => ({ ...examples[places[row]], caption: tokenizer.decode(caption) })),
    features: Object.fromEntries(Object.entries(features).map(([name, all]) => [name, tf.gather(all, places)])),
    ...textTensors(tokenizer, rows),
    dropout,
  };
}

/** Regions tell one training photo from another too well, and a model learns those photos by heart. */
export function withoutRegions(features: Batch['features'], share: number, random: Random): Batch['features'] {
  const blanked = Object.entries(features).map(([name, values]) => {
    const [examples, regions] = values.shape as number[];
    if (regions === 1) return [name, values];
    const kept = Array.from({ length: examples * regions }, () => Number(random() >= share));
    return [name, tf.mul(values, tf.tensor(kept, [examples, regions, 1]))];
  });
  return Object.fromEntries(blanked);
}
