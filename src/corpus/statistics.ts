/** The paper's Tables 1 to 3, in one pass over a corpus of any size. */
import { pick, seeded } from '../io/random';
import { tokenize } from '../text/tokenizer';
import { entropy } from './entropy';
import { type GuideSource, guideSource, normalizeGuide } from './guides';
import { PhotoSet } from './photo-set';
import type { Corpus, Split } from './types';

export interface CorpusCounts {
  images: number;
  examples: number;
  /** Examples for which the source has no guide. They count everywhere but in `guides`. */
  withoutGuide: number;
  /** Examples whose guide is the corpus's own. */
  withOwnGuide: number;
  /** How many examples have each guide. */
  guides: Map<string, number>;
  /** The tokens of guides and captions together, as Table 1 counts them. */
  tokens: Set<string>;
}

export interface CountOptions {
  /** By default the example's own guide, else `salient`. Of several candidates one is drawn, as in training. */
  source?: GuideSource;
  /** By default every example counts. */
  split?: Split;
  seed?: number;
  onProgress?: (examples: number) => void;
}

const PROGRESS_EVERY = 100_000;

/** A copy. A piece cut from a longer string keeps all of that string in memory, and so in time the whole file. */
function detached(text: string): string {
  return Buffer.from(text, 'utf16le').toString('utf16le');
}

export async function countCorpus(corpus: Corpus, options: CountOptions = {}): Promise<CorpusCounts> {
  const [photos, guides, tokens] = [new PhotoSet(), new Map<string, number>(), new Set<string>()];
  const counts = { examples: 0, withoutGuide: 0, withOwnGuide: 0 };
  const [given, salient, random] = [guideSource('given'), guideSource('salient'), seeded(options.seed ?? 0, 'counts')];
  const addTokens = (text: string): void => {
    for (const token of tokenize(text)) if (!tokens.has(token)) tokens.add(detached(token));
  };
  for await (const example of corpus.examples()) {
    if (options.split && example.split !== options.split) continue;
    photos.add(example.image);
    addTokens(example.caption);
    const source = options.source ?? (example.guide ? given : salient);
    const guide = pick<string | undefined>(source.candidates(example), random);
    if (guide === undefined) counts.withoutGuide++;
    else if (guides.has(guide)) guides.set(guide, guides.get(guide)! + 1);
    else {
      guides.set(detached(guide), 1);
      addTokens(guide);
    }
    if (source === given && guide !== undefined) counts.withOwnGuide++;
    if (++counts.examples % PROGRESS_EVERY === 0) options.onProgress?.(counts.examples);
  }
  return { images: photos.size, ...counts, guides, tokens };
}

/** Tables 1 and 2, and H(T). */
export interface CorpusStatistics {
  images: number;
  examples: number;
  uniqueGuides: number;
  uniqueTokens: number;
  /** In bits. */
  guideEntropy: number;
  /** The shares of the guides, counted with their repeats, that have one token, two, and more. */
  guideLengths: [number, number, number];
}

export function statisticsOf({ images, examples, guides, tokens }: CorpusCounts): CorpusStatistics {
  const lengths = [0, 0, 0];
  for (const [guide, count] of guides) lengths[Math.min(3, tokenize(guide).length || 1) - 1] += count;
  const total = Math.max(1, lengths[0] + lengths[1] + lengths[2]);
  return {
    images,
    examples,
    uniqueGuides: guides.size,
    uniqueTokens: tokens.size,
    guideEntropy: entropy(guides.values()),
    guideLengths: [lengths[0] / total, lengths[1] / total, lengths[2] / total],
  };
}

/** Guides and their counts, commonest first. */
export function rankGuides(guides: Map<string, number>): [string, number][] {
  return [...guides].sort(([first, a], [second, b]) => b - a || (first < second ? -1 : 1));
}

/** A row of Table 3. The shares are of the distinct test guides, and of the distinct tokens in them. */
export interface Coverage {
  uniqueGuides: number;
  /** The share that were guides in training. */
  guidesSeen: number;
  uniqueTokens: number;
  /** The share that were in a training guide or caption. */
  tokensSeen: number;
}

export function coverage(testGuides: readonly string[], training: Pick<CorpusCounts, 'guides' | 'tokens'>): Coverage {
  const guides = [...new Set(testGuides.map(normalizeGuide))];
  const tokens = [...new Set(guides.flatMap(tokenize))];
  const shareIn = (known: { has(item: string): boolean }, items: string[]): number =>
    items.filter((item) => known.has(item)).length / Math.max(1, items.length);
  return {
    uniqueGuides: guides.length,
    guidesSeen: shareIn(training.guides, guides),
    uniqueTokens: tokens.length,
    tokensSeen: shareIn(training.tokens, tokens),
  };
}
