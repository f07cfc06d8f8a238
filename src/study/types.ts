/** A study as it is once loaded. These are spelled out, not inferred from the schema, so that notebooks can read them. */
import type { Decoding } from '../captioning/describe';
import type { ScenesPart } from '../corpus/scenes';
import type { Split } from '../corpus/types';
import type { MetricName } from '../metrics/catalog';
import type { Size, SIZES } from '../model/settings';
import type { TrainingSettings } from '../training/settings';

/** The variants that are no list of inputs, and the guide source that gives no guide. */
export const OUTPUT_IS_GUIDE = 'output = T';
export const BEST = 'best';
export const NO_GUIDES = 'none';

/** By input: the name of a feature, or a file that holds it. */
export type FeatureSources = Record<string, { name?: string; file?: string; ids?: string }>;

export interface ModelChoice extends Partial<Size> {
  size?: keyof typeof SIZES;
  copy?: boolean;
  /** A model to start from, whose size and vocabulary then hold: its folder, or `shipped`. */
  from?: string;
}

export interface CorpusEntry {
  path?: string;
  photos?: string;
  objects?: string;
  encoding?: string;
  splits?: 'own' | 'draw';
  scenes?: ScenesPart;
  samplePhotos?: true;
  size?: 'smoke' | 'full';
  patterns?: number;
  mix?: Record<string, number>;
  within?: { corpus: string; caption: 'phrase' | 'sentence' };
  optional?: boolean;
  guides?: string;
  sample?: number;
  heldOutSample?: number;
  expected?: { photos: number; examples: number };
  standsFor?: 'CC' | 'VG' | 'MX';
  features?: FeatureSources;
  training?: Partial<TrainingSettings>;
}

export interface TestEntry {
  corpus?: string;
  split?: Split;
  guides?: string;
  references?: 'own' | 'holding';
  sample?: number;
  shufflePhotos?: boolean;
}

/** Stands for a row for each combination of its values. */
export interface RowEntry {
  corpus: string[];
  variant: string[];
  guides?: string[];
  test?: string[];
  sampleLike?: string;
  captions?: string;
  decoding?: Partial<Record<string, unknown[]>>;
  model?: Partial<Record<string, unknown[]>>;
  training?: Partial<Record<string, unknown[]>>;
}

export interface TableEntry {
  rows: RowEntry[];
  metrics: MetricName[];
  beside?: string;
  compare: [string, string][];
  matchSample?: number;
  noise?: string;
  human?: string[];
  gallery?: string;
  breakdown?: boolean;
  extra?: boolean;
}

export interface Study {
  name: string;
  /** The folder that the study's paths start from. */
  data: string;
  description?: string;
  corpora: Record<string, CorpusEntry>;
  features: FeatureSources;
  labellers: { detector: string; labeller: string };
  model: ModelChoice;
  training: Partial<TrainingSettings>;
  decoding: Decoding;
  tests: Record<string, TestEntry>;
  statistics?: { corpora: string[]; tests: string[] };
  tables: Record<string, TableEntry>;
}
