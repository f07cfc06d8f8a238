/** SPICE's F-score between two scene graphs (Anderson et al. 2016, section 3.2). */
import { meteorSynsets, overlap } from '../meteor/synonyms';

/** An object, an object and its attribute, or a subject, an object and the relation between them. */
export type Tuple = [string] | [string, string] | [string, string, string];

export interface TupleCounts {
  /** The caption's tuples that a reference has too. */
  matched: number;
  caption: number;
  reference: number;
}

/** Synonymous lemmas, merged into one node, as the set of those lemmas and their synsets. */
type Concept = Set<string | number>;

/** The first of `concepts` that `lemma` is a synonym of, which takes it in, or else a new one. */
function merge(concepts: Concept[], lemma: string): Concept {
  const senses: Concept = new Set([lemma, ...meteorSynsets(lemma)]);
  const concept = concepts.find((other) => overlap(other, senses));
  if (!concept) concepts.push(senses);
  else for (const sense of senses) concept.add(sense);
  return concept ?? senses;
}

/** The distinct tuples of one graph. Objects are merged first; then the labels of each object, and of each pair. */
function sceneGraph(tuples: readonly Tuple[]): Concept[][] {
  const objects: Concept[] = [];
  const labelled = new Map<string, { nodes: Concept[]; labels: Concept[] }>();
  for (const tuple of tuples) {
    const nodes = tuple.slice(0, tuple.length === 3 ? 2 : 1).map((lemma) => merge(objects, lemma));
    if (tuple.length === 1) continue;
    const key = nodes.map((node) => objects.indexOf(node)).join();
    if (!labelled.has(key)) labelled.set(key, { nodes, labels: [] });
    merge(labelled.get(key)!.labels, tuple[tuple.length - 1]);
  }
  return [
    ...objects.map((object) => [object]),
    ...[...labelled.values()].flatMap(({ nodes, labels }) => labels.map((label) => [...nodes, label])),
  ];
}

/** `references` holds the tuples of all the references, which make one graph. */
export function countTuples(caption: readonly Tuple[], references: readonly Tuple[]): TupleCounts {
  const [proposed, expected] = [sceneGraph(caption), sceneGraph(references)];
  const isExpected = (tuple: Concept[]): boolean =>
    expected.some((other) => other.length === tuple.length && tuple.every((part, at) => overlap(part, other[at])));
  return { matched: proposed.filter(isExpected).length, caption: proposed.length, reference: expected.length };
}

/** Two tuples of the caption may match one of the references, so recall is capped at 1. */
export function fScore({ matched, caption, reference }: TupleCounts): number {
  if (matched === 0) return 0;
  const [precision, recall] = [matched / caption, Math.min(1, matched / reference)];
  return (2 * precision * recall) / (precision + recall);
}
