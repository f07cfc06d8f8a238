/** Batches from one corpus or a mix. Batch number n depends on the seed and n alone, so a run can resume anywhere. */
import { pick, type Random, seeded, shuffle } from '../io/random';
import { sizeOf } from '../io/safetensors';
import type { Model } from '../model/checkpoint';
import type { ImageInput } from '../model/settings';
import type { Batch } from '../model/transformer';
import type { TrainingSettings } from './settings';

/** Fills `into` with one photo's values for the image input of that name. */
export type ReadFeatures = (input: string, into: Float32Array) => void;

export interface TrainingExample {
  caption: string;
  /** One is drawn each time the example is used. */
  guides: string[];
  /** Each guide's weight in that draw; equal unless given. */
  weights?: number[];
  readFeatures: ReadFeatures;
}

/** Examples by index: an array, or rows that stay on disk. */
export interface TrainingSource {
  length: number;
  at(index: number): TrainingExample | undefined;
  /** This source's weight in a mix; 1 unless given. */
  share?: number;
}

/** Examples are sorted by length within windows of this many batches: little padding, yet a random order. */
const WINDOW_BATCHES = 50;

export function stackFeatures(inputs: readonly ImageInput[], photos: readonly ReadFeatures[]): Batch['features'] {
  return Object.fromEntries(
    inputs.map(({ name, shape }) => {
      const size = sizeOf(shape);
      const values = new Float32Array(photos.length * size);
      photos.forEach((read, index) => read(name, values.subarray(index * size, (index + 1) * size)));
      return [name, values];
    }),
  );
}

/** The source as an endless sequence, shuffled anew for each epoch. */
function endless(source: TrainingSource, seed: number, name: number): (position: number) => TrainingExample {
  let [epoch, order] = [-1, new Uint32Array()];
  return (position) => {
    if (epoch !== Math.floor(position / source.length)) {
      epoch = Math.floor(position / source.length);
      order = shuffle(
        new Uint32Array(source.length).map((_, index) => index),
        seeded(seed, 'epoch', name, epoch),
      );
    }
    return source.at(order[position % source.length]) as TrainingExample;
  };
}

/** Swaps the guide for a word that no corpus has, which the model can only get right by copying it. */
function withMadeUpGuide(guide: string, caption: string, random: Random): [string, string] {
  if (!` ${caption} `.includes(` ${guide} `)) return [guide, caption];
  const syllable = (): string =>
    pick('bcdfghjklmnprstvwz', random) + pick('aeiouy', random) + pick(['', '', ...'lnrst'], random);
  const word = Array.from({ length: 1 + Math.floor(random() * 3) }, syllable).join('');
  return [word, ` ${caption} `.replaceAll(` ${guide} `, ` ${word} `).trim()];
}

export function* batches(
  sources: readonly TrainingSource[],
  { settings, vocabulary }: Model,
  training: TrainingSettings,
  first = 0,
): Generator<Batch, never> {
  const { batchSize, seed, madeUpGuides, unguided } = training;
  const examples = sources.reduce((total, { length }) => total + length, 0);
  const perWindow = Math.max(1, Math.min(WINDOW_BATCHES, Math.floor(examples / batchSize)));
  const streams = sources.map((source, index) => endless(source, seed, index));
  const shares = sources.map(({ share = 1 }) => share);
  /** How many of the first `count` examples each source gives. */
  const drawn = (count: number): number[] =>
    shares.map((share, index) => {
      const part = Math.round((count * share) / shares.slice(index).reduce((a, b) => a + b));
      count -= part;
      return part;
    });

  for (let window = Math.floor(first / perWindow); ; window++) {
    const random = seeded(seed, 'window', window);
    const [from, to] = [window, window + 1].map((count) => drawn(count * perWindow * batchSize));
    const rows = streams
      .flatMap((stream, index) =>
        Array.from({ length: to[index] - from[index] }, (_, offset) => stream(from[index] + offset)),
      )
      .map(({ caption, guides, weights, readFeatures }) => {
        const isGuided = settings.guided && random() >= unguided;
        let guide = isGuided ? (pick(guides, random, weights) ?? '') : '';
        if (settings.copy && guide && random() < madeUpGuides)
          [guide, caption] = withMadeUpGuide(guide, caption, random);
        return { guide: vocabulary.encode(guide), caption: vocabulary.encode(caption), readFeatures };
      });
    shuffle(rows, random).sort((a, b) => a.caption.length - b.caption.length);
    const starts = shuffle(
      Array.from({ length: perWindow }, (_, index) => index * batchSize),
      random,
    );
    for (const start of starts.slice(Math.max(0, first - window * perWindow))) {
      const batch = rows.slice(start, start + batchSize);
      yield {
        guides: batch.map(({ guide }) => guide),
        captions: batch.map(({ caption }) => caption),
        features: stackFeatures(
          settings.images,
          batch.map(({ readFeatures }) => readFeatures),
        ),
      };
    }
  }
}
