import type { Label } from '../corpus/types';

/** Features by name, each a flat [regions, width] array. */
export type Features = Record<string, Float32Array>;

/** A frozen network, or any other function, from a photo to named features. */
export interface Extractor {
  /** Stores and checkpoints record `name@version`. Raise the version when the output changes. */
  name: string;
  version: number;
  /** The features that one pass gives, each with its shape: [regions, width]. */
  gives: Record<string, readonly [number, number]>;
  /** Features of other extractors that this one starts from. */
  needs?: readonly string[];
  /** Loads the weights, if there are any. */
  open(): Promise<OpenExtractor>;
}

export interface OpenExtractor {
  /**
   * Decodes the photo's bytes and resolves to the work that remains, so that the next photo is decoded while the
   * network runs. Rejects with a UserError if the bytes are no photo. `needed` holds the features named in `needs`.
   */
  prepare(photo: Buffer, needed: Features): Promise<() => Features>;
  dispose(): void;
}

/** Turns a photo's stored features into labels, from which guides are drawn. */
export interface Labeller {
  name: string;
  /** The features that `labels` reads. */
  needs: string[];
  /** Labels below this confidence are not worth offering as guides. */
  threshold: number;
  /** The labels at or above the threshold, each once, most confident first. */
  labels(features: Features): Label[];
}
