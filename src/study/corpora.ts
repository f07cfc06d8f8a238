import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { matchedCorpus } from '../corpus/matched';
import { openCorpus } from '../corpus/open';
import { sampleCorpus } from '../corpus/samples';
import { scenes } from '../corpus/scenes';
import type { Corpus, Example } from '../corpus/types';
import { UserError } from '../io/errors';
import { seeded } from '../io/random';
import { notAmong } from './schema';
import type { CorpusEntry, Study } from './types';

export function dataPath(study: Study, path: string): string {
  return resolve(study.data, path);
}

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

/** Whether the example is in the corpus's sample, which keeps or leaves out photos whole. */
export function isSampled({ sample, heldOutSample }: CorpusEntry, { split, image }: Example): boolean {
  const share = split === 'train' ? sample : heldOutSample;
  return share === undefined || seeded('sample', image)() < share;
}

/** One of the study's corpora, by the name that its study file gives it. */
export async function openStudyCorpus(study: Study, name: string): Promise<Corpus> {
  const names = Object.keys(study.corpora).filter((each) => !study.corpora[each].mix);
  if (!names.includes(name)) throw new UserError(`In the study "${study.name}" ${notAmong(name, names, 'corpus')}`);
  const {
    scenes: part,
    samplePhotos,
    size,
    patterns,
    path = '',
    photos,
    encoding,
    splits,
    within,
  } = study.corpora[name];
  if (part) return scenes(part, { size, patterns });
  if (samplePhotos) return sampleCorpus();
  const corpus = await openCorpus(dataPath(study, path), {
    photos: photos && dataPath(study, photos),
    encoding,
    splits,
  });
  return within ? matchedCorpus(corpus, await openStudyCorpus(study, within.corpus), within.caption) : corpus;
}
