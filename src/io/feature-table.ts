/** Features read by row: our own store, or a file that a user computed elsewhere. */
export interface FeatureTable {
  /** One photo's features: [regions, width], with one region for a global feature. */
  readonly shape: readonly [number, number];
  has(key: string): boolean;
  /** Fills `into`, which holds regions × width values. Throws a UserError if the key is absent. */
  read(key: string, into: Float32Array): void;
}

/** What each format of a user's file provides. */
export interface FeatureRows {
  shape: readonly [number, number];
  /** Each id's row. */
  numbers: Map<string, number>;
  skipped: string[];
  read(number: number): Float32Array;
}
