/** How often training draws each guide, and how a skew changes that. */
import type { Examples } from '../core';
import { pick } from '../io/random';

/** A guide that n examples offer is drawn with the weight n ^ skew: above 0, H(T) falls. */
function weightsOf(examples: Examples, skew: number): (guides: readonly string[]) => number[] {
  const counts = new Map<string, number>();
  for (const { guide, guides = [guide] } of skew ? examples : [])
    for (const each of guides) counts.set(each, (counts.get(each) ?? 0) + 1);
  return (guides) => guides.map((guide) => (counts.get(guide) ?? 1) ** skew);
}

export function skewed(examples: Examples, skew = 0): Examples {
  if (skew === 0) return examples;
  const weights = weightsOf(examples, skew);
  return examples.map(({ guides, ...example }, _, random) =>
    guides && random ? { ...example, guides, guide: pick(guides, random, weights(guides)) } : { ...example, guides },
  );
}

/** Each guide's expected number of draws, up to a common factor. */
export function guideShares(parts: readonly { examples: Examples; share: number }[], skew = 0): Map<string, number> {
  const shares = new Map<string, number>();
  for (const { examples, share } of parts) {
    const weightsFor = weightsOf(examples, skew);
    for (const { guide, guides = [guide] } of examples) {
      const weights = weightsFor(guides);
      const unit = share / examples.length / weights.reduce((sum, weight) => sum + weight);
      guides.forEach((each, index) => shares.set(each, (shares.get(each) ?? 0) + weights[index] * unit));
    }
  }
  return shares;
}
