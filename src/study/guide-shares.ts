/** How often training draws each guide, and how a skew changes that. */
import type { TrainingExample, TrainingSource } from '../training/batches';

function* examplesOf(source: TrainingSource): Generator<TrainingExample> {
  for (let index = 0; index < source.length; index++) yield source.at(index) as TrainingExample;
}

/** The same examples and guides. A guide that n examples share is drawn with the weight n ^ skew. */
export function skewed(source: TrainingSource, skew: number): TrainingSource {
  const counts = new Map<string, number>();
  for (const { guides } of examplesOf(source))
    for (const guide of guides) counts.set(guide, (counts.get(guide) ?? 0) + 1);
  return {
    ...source,
    at(index) {
      const example = source.at(index) as TrainingExample;
      return { ...example, weights: example.guides.map((guide) => (counts.get(guide) as number) ** skew) };
    },
  };
}

/** Each guide's expected number of draws, up to a common factor. */
export function guideShares(sources: readonly TrainingSource[]): Map<string, number> {
  const shares = new Map<string, number>();
  for (const source of sources)
    for (const { guides, weights = guides.map(() => 1) } of examplesOf(source)) {
      const unit = (source.share ?? 1) / source.length / weights.reduce((sum, weight) => sum + weight);
      guides.forEach((guide, index) => shares.set(guide, (shares.get(guide) ?? 0) + weights[index] * unit));
    }
  return shares;
}
