export const SPLITS = ['train', 'dev', 'test'] as const;
export type Split = (typeof SPLITS)[number];

export interface Example {
  /** The photo's id within its corpus; its file name where the format has one. */
  image: string;
  /** Empty only in a corpus that has no references, such as T2-Guiding. */
  caption: string;
  /** The corpus's own guide: a `guide` column, or the first object of a Visual Genome region. */
  guide?: string;
  /** Absent for a photo that the corpus's own split lists leave out. */
  split?: Split;
  /** Labels that came with the corpus, most confident first. */
  labels?: { detector?: Label[]; labeller?: Label[] };
}

/** What a detector or a labeller sees in a photo. */
export interface Label {
  label: string;
  confidence: number;
  kind?: 'object' | 'concept' | 'action';
}

/** One kind of repair, skip or warning: how often it happened, and the first few places. */
export interface Finding {
  reason: string;
  count: number;
  places: string[];
}

export interface ReadReport {
  read: number;
  repaired: Finding[];
  skipped: Finding[];
  warnings: Finding[];
}

export interface Corpus {
  name: string;
  format: string;
  /** Streams every example, in the same order on each call. */
  examples(): AsyncIterable<Example>;
  /** What the last complete pass of `examples` read, repaired and skipped. */
  report(): ReadReport;
  /** The photo's file as bytes. Throws a UserError that names the photo if it is missing. */
  photo(image: string): Promise<Buffer>;
}
