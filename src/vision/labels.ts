import { UserError } from '../io/errors';
import type { Labeller } from './extractor';
import { detrLabeller, siglipLabeller } from './labellers';
import { scenesDetector, scenesLabeller } from './scenes';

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
