import type { Label } from '../corpus/types';
import { UserError } from '../io/errors';
import type { Features } from './extractor';
import { detrLabeller, siglipLabeller } from './labellers';
import { scenesDetector, scenesLabeller } from './scenes';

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

const labellers = new Map<string, Labeller>();

/** Lets a study name this labeller. It replaces an earlier one of the same name. */
export function addLabeller(labeller: Labeller): void {
  labellers.set(labeller.name, labeller);
}

[detrLabeller(), siglipLabeller(), scenesDetector, scenesLabeller].forEach(addLabeller);

export function labellerNames(): string[] {
  return [...labellers.keys()];
}

export function labellerNamed(name: string): Labeller {
  const labeller = labellers.get(name);
  if (!labeller) throw new UserError(`No labeller is named "${name}" (known: ${[...labellers.keys()].join(', ')}).`);
  return labeller;
}
