import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { matchedCorpus } from '../corpus/matched';
import { openCorpus } from '../corpus/open';
import { sampleCorpus } from '../corpus/samples';
import { scenes } from '../corpus/scenes';
import type { Corpus } from '../corpus/types';
import type { FeatureSource } from '../data/photo-features';
import { checkArgument, notAmong } from '../io/arguments';
import { UserError } from '../io/errors';
import { MODEL_NAMES } from '../stored/checkpoint';
import { STUDY, type Study } from './types';

export function dataPath(study: Study, path: string): string {
  return resolve(study.data, path);
}

/** What `loadModel` takes for a model that a study names. */
export const modelPath = (study: Study, name: string): string =>
  MODEL_NAMES.includes(name) ? name : dataPath(study, name);

export const isSynthetic = ({ corpora }: Study): boolean =>
  Object.values(corpora).every(({ scenes, mix }) => scenes ?? mix);

/** The files and folders that these corpora of the study name, and that are not there. */
export function missingFiles(study: Study, corpora: readonly string[] = Object.keys(study.corpora)): string[] {
  return corpora.flatMap((name) => {
    const { path, photos, objects, features = {} } = study.corpora[name];
    return [path, photos, objects, ...Object.values(features).map(({ file }) => file)]
      .flatMap((each) => (each === undefined ? [] : dataPath(study, each)))
      .filter((each) => !existsSync(each))
      .map((each) => `${each} (corpus "${name}")`);
  });
}

export function requireCorpora(study: Study, corpora: readonly string[]): void {
  const missing = missingFiles(study, corpora);
  if (missing.length === 0) return;
  const advice =
    'A study looks for its corpora in the folder that --data names. docs/corpora.md says where to get them.';
  throw new UserError(`No such file or folder:\n  ${missing.join('\n  ')}\n${advice}`);
}

/** Where the corpus's `inputs` come from, in the order of the study's `features`. Any other is a feature's name. */
export function featuresOf(study: Study, corpus: string, inputs: Set<string>): Record<string, FeatureSource> {
  const sources = { ...study.features, ...study.corpora[corpus].features };
  const names = [...new Set([...Object.keys(sources), ...inputs])].filter((input) => inputs.has(input));
  return Object.fromEntries(
    names.map((input) => {
      const { name, file, ids } = sources[input] ?? { name: input };
      return [input, { name, file: file && dataPath(study, file), ids: ids && dataPath(study, ids) }];
    }),
  );
}

/** One of the study's corpora, by the name that its study file gives it. */
export async function openStudyCorpus(study: Study, name: string): Promise<Corpus> {
  checkArgument('openStudyCorpus', 'the study', study, STUDY);
  const names = Object.keys(study.corpora).filter((each) => !study.corpora[each].mix);
  if (!names.includes(name)) throw new UserError(`In the study "${study.name}" ${notAmong(name, names, 'corpus')}`);
  const entry = study.corpora[name];
  const { samplePhotos, size, patterns, path = '', photos, encoding, splits, columns, within } = entry;
  if (entry.scenes) return scenes(entry.scenes, { size, patterns });
  if (samplePhotos) return sampleCorpus();
  const options = { photos: photos && dataPath(study, photos), encoding, splits, columns };
  const corpus = await openCorpus(dataPath(study, path), options);
  return within ? matchedCorpus(corpus, await openStudyCorpus(study, within.corpus), within.caption) : corpus;
}
