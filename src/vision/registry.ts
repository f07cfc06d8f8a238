/** Features by name: which extractor gives each, and where its store is. */
import { join } from 'node:path';
import { checkArgument, is, rule } from '../io/arguments';
import { UserError } from '../io/errors';
import { FeatureStore, type StoreIdentity } from '../io/feature-store';
import { fingerprint } from '../io/fingerprint';
import { cachePath } from '../io/paths';
import { detrExtractor } from './detr';
import type { Extractor } from './extractor';
import { scenesExtractor } from './scenes';
import { siglipBoxesExtractor, siglipCropsExtractor, siglipExtractor } from './siglip-image';
import { BASES, smolvlmExtractor } from './smolvlm';

const EXTRACTOR = is.objectWith({
  name: is.string,
  version: is.number,
  gives: is.object,
  needs: is.optional(is.listOf(is.string)),
  open: is.function,
});
const SHAPE = rule(
  '[regions, width]',
  (shape) => Array.isArray(shape) && shape.length === 2 && shape.every((side) => Number.isInteger(side) && side > 0),
);

const extractors = new Map<string, Extractor>();

/** Makes an extractor's features available by name to studies, training and captioning. */
export function addExtractor(extractor: Extractor): void {
  checkArgument('addExtractor', 'extractor', extractor, EXTRACTOR);
  for (const [feature, shape] of Object.entries(extractor.gives))
    checkArgument('addExtractor', `gives.${feature}`, shape, SHAPE);
  for (const feature of Object.keys(extractor.gives)) extractors.set(feature, extractor);
}

[siglipExtractor, detrExtractor(), siglipBoxesExtractor, siglipCropsExtractor, scenesExtractor].forEach(addExtractor);
for (const shortSide of [448, 800]) addExtractor(detrExtractor(shortSide));
for (const name of Object.keys(BASES)) addExtractor(smolvlmExtractor(name));

export function featureNames(): string[] {
  return [...extractors.keys()];
}

export function extractorOf(feature: string): Extractor {
  const extractor = extractors.get(feature);
  if (!extractor)
    throw new UserError(`No extractor gives the feature "${feature}" (known: ${featureNames().join(', ')}).`);
  return extractor;
}

/** `name@version`, followed by those of the extractors that it starts from. */
function extractorId({ name, version, needs = [] }: Extractor): string {
  return [`${name}@${version}`, ...new Set(needs.map((feature) => extractorId(extractorOf(feature))))].join('+');
}

export function identityOf(feature: string): StoreIdentity {
  const extractor = extractorOf(feature);
  return { feature, extractor: extractorId(extractor), shape: extractor.gives[feature] };
}

/** The store of one feature, under `root`. A new version of its extractor gets a new store. */
export function openStore(feature: string, root: string = cachePath('features')): FeatureStore {
  const identity = identityOf(feature);
  const name = `${feature.replace(/[^\w-]/g, '_')}-${fingerprint(identity.extractor).slice(0, 8)}`;
  return new FeatureStore(join(root, name), identity);
}
