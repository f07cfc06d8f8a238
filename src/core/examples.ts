/** Examples, the splits that hold them, and mixes of splits. */
import { UserError } from '../io/errors';
import { type Random, seeded, shuffle } from '../io/random';
import type { Label } from '../corpus/types';

export interface GuidedExample {
  image: string;
  /** Empty for none. */
  guide: string;
  caption: string;
  /** Where several guides fit the caption: all of them. Training draws one each time that it uses the example. */
  guides?: readonly string[];
  /** What a model's caption is scored against, if not `caption` alone. */
  references?: string[];
  /** What the detector or the labeller sees in the photo, if the dataset was asked for that. */
  labels?: { detector?: Label[]; labeller?: Label[] };
}

/** One kind of image feature that an encoder reads: G, R_GR, R_FRCNN, or a user's own. */
export interface ImageInput {
  name: string;
  /** The feature that fills it, and `name@version` of the extractor behind that. */
  feature: string;
  extractor: string;
  /** [regions, width] */
  shape: readonly [number, number];
}

/** The photos behind a split, by their examples' `image`. */
export interface Photos {
  inputs: readonly ImageInput[];
  read(image: string, feature: string, into: Float32Array): void;
  /** Features beyond `inputs`, which a model may ask for. They are extracted for the photos that it is given. */
  further?: {
    offers(input: ImageInput): boolean;
    extract(inputs: readonly ImageInput[], images: string[], signal?: AbortSignal): Promise<void>;
  };
  /** A hash of the photo's file, if that has been read. */
  keyOf?(image: string): string | undefined;
  /** How well each caption fits its photo, for the metric `match`. */
  match?(pairs: { photo: string; caption: string }[]): Promise<number[]>;
}

/** One split: examples by index. They may stay on disk, since `map`, `filter` and `slice` copy none. */
export class Examples implements Iterable<GuidedExample> {
  constructor(
    readonly length: number,
    /** Training passes `random`, with which an example may differ from one use to the next. */
    readonly draw: (index: number, random?: Random) => GuidedExample,
    readonly photos: Photos = { inputs: [], read() {} },
  ) {}

  at(index: number): GuidedExample {
    if (!Number.isInteger(index) || index < -this.length || index >= this.length)
      throw new UserError(`There is no example ${index}: the split has ${this.length}.`);
    return this.draw(index < 0 ? index + this.length : index);
  }

  *[Symbol.iterator](): Iterator<GuidedExample> {
    for (let index = 0; index < this.length; index++) yield this.draw(index);
  }

  /** `change` runs each time that an example is read. */
  map(change: (example: GuidedExample, index: number, random?: Random) => GuidedExample): Examples {
    return new Examples(this.length, (index, random) => change(this.draw(index, random), index, random), this.photos);
  }

  filter(keep: (example: GuidedExample, index: number) => unknown): Examples {
    const kept = this.indices().filter((index) => keep(this.draw(index), index));
    // A guide that training draws must pass too; if it does not, the one that did is used.
    return this.pick(kept).map((example, place, random) =>
      !random || keep(example, kept[place]) ? example : this.draw(kept[place]),
    );
  }

  slice(start?: number, end?: number): Examples {
    return this.pick(this.indices().slice(start, end));
  }

  /** Other examples on the same photos. */
  with(examples: readonly GuidedExample[]): Examples {
    return new Examples(examples.length, (index) => examples[index], this.photos);
  }

  /** `count` of the examples, drawn without replacement and kept in their order. */
  sample(count: number, seed: number | string = 'test sample'): Examples {
    return this.pick(shuffle(this.indices(), seeded(seed)).slice(0, Math.min(count, this.length)).sort());
  }

  private indices(): Uint32Array {
    return new Uint32Array(this.length).map((_, index) => index);
  }

  private pick(indices: Uint32Array): Examples {
    return new Examples(indices.length, (place, random) => this.draw(indices[place], random), this.photos);
  }
}

/** Section 5.3: training on several corpora at once. */
export interface Mix {
  parts: readonly { examples: Examples; share: number }[];
}

/** Every batch takes its examples from the splits by their shares, which need not add up to 1. */
export function mix(parts: readonly (readonly [Examples, number])[]): Mix {
  const isPart = (part: unknown): boolean =>
    Array.isArray(part) && part[0] instanceof Examples && Number.isFinite(part[1]) && part[1] >= 0;
  if (!Array.isArray(parts) || !parts.every(isPart) || !parts.some(([, share]) => share > 0))
    throw new UserError('mix takes splits with their shares, one of them above 0: mix([[a.train, 3], [b.train, 1]]).');
  return { parts: parts.filter(([, share]) => share > 0).map(([examples, share]) => ({ examples, share })) };
}

/** A split is a mix of one. `call` names the function that was given it. */
export function partsOf(call: string, split: Examples | Mix): Mix['parts'] {
  const parts = split instanceof Examples ? [{ examples: split, share: 1 }] : split?.parts;
  if (!Array.isArray(parts))
    throw new UserError(`${call} takes a split, such as data.train. data.train.with(list) makes one of a list.`);
  if (parts.some(({ examples }) => examples.length === 0)) throw new UserError(`${call} was given an empty split.`);
  return parts;
}

const describe = ({ feature, shape, extractor }: ImageInput): string => `"${feature}" [${shape}] by ${extractor}`;

const lackedBy = ({ inputs }: Photos, wanted: readonly ImageInput[]): ImageInput[] =>
  wanted.filter((input) => !inputs.map(describe).includes(describe(input)));

/** Throws unless the photos have, or can be given, the features that a model was made for. */
export function checkInputs(wanted: readonly ImageInput[], photos: Photos): void {
  const lacking = lackedBy(photos, wanted).find((input) => !photos.further?.offers(input));
  if (lacking)
    throw new UserError(
      `The model takes ${lacking.name} as ${describe(lacking)}, but these examples have ` +
        `${photos.inputs.map(describe).join(' and ') || 'no features'}. Open them with the model's features.`,
    );
}

/** Gives the split's photos those of a model's features that their dataset was not opened with. */
export async function provideInputs(
  wanted: readonly ImageInput[],
  split: Examples,
  signal?: AbortSignal,
): Promise<void> {
  checkInputs(wanted, split.photos);
  const lacking = lackedBy(split.photos, wanted);
  if (lacking.length > 0)
    await split.photos.further?.extract(lacking, [...new Set(Array.from(split, ({ image }) => image))], signal);
}
