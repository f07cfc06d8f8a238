export const SPLITS = ['train', 'dev', 'test'] as const;
export type Split = (typeof SPLITS)[number];

export interface Example {
  /** The photo's id within its corpus; its file name where the format has one. */
  image: string;
  /** The id by which results are scored, where it is not `image`: COCO's `image_id`, Karpathy's `cocoid`. */
  imageId?: string | number;
  /** The row's `id`, or the column that `columns.id` names, such as a region's id. */
  id?: string;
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

export const COLUMN_ROLES = ['image', 'caption', 'guide', 'split', 'id', 'image_id'] as const;
export type ColumnRole = (typeof COLUMN_ROLES)[number];
/** The field that plays each role, as in `{ caption: 'refexp' }`. A dot goes into nested JSON, as in `de.caption`. */
export type Columns = Partial<Record<ColumnRole, string>>;

export interface CorpusOptions {
  /** Names the fields of a table or of JSON, where the kit does not know them. */
  columns?: Columns;
  /** The folder that holds the photos, if they are not beside the captions. It may be img2dataset's output. */
  photos?: string;
  /** The encoding of text that is not Unicode, such as windows-1252. */
  encoding?: string;
  /** Decides which photos go to which split, where splits are drawn. */
  seed?: number;
  /**
   * `own`, the default, takes the corpus's splits, and draws them if it has none. `draw` always draws them.
   * `undrawn` never does, which saves a pass over the file.
   */
  splits?: 'own' | 'draw' | 'undrawn';
}

export interface ReadOptions extends CorpusOptions {
  /** What the rows are for, if not for a corpus. Pairs need no captions. */
  use?: 'references' | 'candidates' | 'pairs';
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
