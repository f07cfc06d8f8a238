/** How big a corpus is and what its examples look like, for a plan. */
import type { GuidedExample, ImageInput } from '../core';
import { guideSource } from '../corpus/guides';
import { PhotoSet } from '../corpus/photo-set';
import { scenes } from '../corpus/scenes';
import type { Example } from '../corpus/types';
import { openPhotoFeatures } from '../data/photo-features';
import { isSampled, labelKindOf } from '../data/prepared';
import { seeded } from '../io/random';
import { labellerNamed } from '../vision/labels';
import { featuresOf, missingFiles, openStudyCorpus, requireCorpora } from './corpora';
import type { Needs } from './needs';
import type { Study } from './types';

const SAMPLE_SIZE = 4000;

export interface Sizing {
  /** False if the corpus is absent: its sizes are then those that the study file expects, and its examples are scenes. */
  found: boolean;
  photos: number;
  training: number;
  sample: GuidedExample[];
  photo?: Buffer;
  inputs: readonly ImageInput[];
  /** The features to extract. */
  stored: string[];
}

export async function sizeUp(study: Study, name: string, needs: Needs): Promise<Sizing> {
  const entry = study.corpora[name];
  const found = missingFiles(study, [name]).length === 0;
  if (!entry.expected) requireCorpora(study, [name]);
  const corpus = found ? await openStudyCorpus(study, name) : scenes('sentences');
  const [photos, random, sample] = [new PhotoSet(), seeded('survey'), [] as Example[]];
  let [training, first] = [0, undefined as Example | undefined];
  for await (const example of corpus.examples()) {
    if (!needs.splits.has(example.split) || !isSampled(entry, example)) continue;
    photos.add(example.image);
    first ??= example;
    if (example.split !== 'train') continue;
    const place = training++ < SAMPLE_SIZE ? sample.length : Math.floor(random() * training); // A reservoir sample.
    if (place < SAMPLE_SIZE) sample[place] = example;
  }

  const { inputs, isStored } = await openPhotoFeatures(corpus, featuresOf(study, name, needs.inputs));
  const kinds = [...needs.guides].flatMap((source = entry.guides) => (source && labelKindOf(source)) ?? []);
  const stored = kinds.flatMap((kind) =>
    kind && !first?.labels?.[kind] ? labellerNamed(study.labellers[kind]).needs : [],
  );
  stored.push(...inputs.filter(isStored).map(({ feature }) => feature));
  const expected = (count = 0): number => Math.round(count * (entry.sample ?? 1));
  return {
    found,
    photos: found ? photos.size : expected(entry.expected?.photos),
    training: found ? training : expected(entry.expected?.examples),
    sample: sample.map((example) => ({
      ...example,
      guide: guideSource(example.guide ? 'given' : 'salient').candidates(example)[0] ?? '',
    })),
    photo: first && (await corpus.photo(first.image).catch(() => undefined)),
    inputs,
    stored,
  };
}
