/** The paper's published figures, to stand beside ours. Shares are of 1, and counts are as rounded there. */
import { readFileSync } from 'node:fs';
import { packagePath } from '../io/paths';

/** Conceptual Captions and Visual Genome. */
export type PaperCorpus = 'CC' | 'VG';
/** Test guides from Google Cloud's labeller, and from the Faster R-CNN detector. */
export type PaperGuides = 'GCP' | 'FRCNN';

export interface PaperScores {
  corpus: PaperCorpus;
  /** `output = T`, or the encoder's inputs, as in `T+G+R_GR`. */
  variant: string;
  CIDEr: number;
  SPICE: number;
  ROUGE_L: number;
  METEOR: number;
  human?: Record<PaperGuides, number>;
}

export interface PaperRatings {
  /** MX is trained on both corpora. */
  corpus: PaperCorpus | 'MX';
  guides: PaperGuides;
  informativeness: number;
  correctness: number;
  fluency: number;
  average: number;
  div1: number;
  div2: number;
}

export interface PaperCoverage {
  uniqueGuides: number;
  guidesSeen: Record<PaperCorpus, number>;
  uniqueTokens: number;
  tokensSeen: Record<PaperCorpus, number>;
}

export interface PaperTables {
  source: string;
  table1: Record<PaperCorpus, { images: number; examples: number; uniqueGuides: number; uniqueTokens: number }>;
  /** Guides of one, two and more tokens. The paper's row for CC sums to 100.2%. */
  table2: Record<PaperCorpus, [number, number, number]>;
  table3: Record<PaperGuides, PaperCoverage>;
  table4: PaperScores[];
  table5: (PaperRatings & { verbatim: number; paraphrased: number })[];
  table6: PaperRatings[];
  /** In bits (section 5.3). */
  guideEntropy: Record<PaperCorpus, number>;
  /** Of the labeller's test guides (section 4.2). */
  labelKinds: Record<'object' | 'concept' | 'action', number>;
  /** The training examples that pass the text-match filter (section 5.6). */
  afterTextMatch: Record<PaperCorpus, Record<PaperGuides, number>>;
}

export function paperTables(): PaperTables {
  return JSON.parse(readFileSync(packagePath('data', 'paper', 'tables.json'), 'utf8')) as PaperTables;
}
