/** The model and the photos that the teaching notebooks work with, online or not. */
import { type Captioner, loadCaptioner } from '../captioning/captioner';
import { type SamplePhoto, samplePhotos } from '../corpus/samples';
import { UserError } from '../io/errors';
import { modelFolder } from '../stored/checkpoint';
import { openStudyCorpus } from './corpora';
import type { Reporter } from './reporter';
import { runStudy } from './run-study';
import type { Study } from './types';

export interface Lesson {
  /** One or two sentences on which model this is, and why. */
  origin: string;
  /** False if these are drawn scenes. */
  real: boolean;
  folder: string;
  captioner: Captioner;
  /** Each with three guides that are in it. */
  photos: (SamplePhoto & { guides: string[] })[];
}

const GUIDES = {
  photographer: ['grass', 'camera', 'coat'],
  coffee: ['cup', 'spoon', 'table'],
  astronaut: ['flag', 'helmet', 'smiling'],
  cat: ['cat', 'eyes', 'whiskers'],
};

async function onScenes(scenes: Study, reporter: Reporter): Promise<Omit<Lesson, 'origin'>> {
  const rows = [{ corpus: ['sentences'], variant: ['T+G+R_GR'], model: { copy: [true] } }];
  const study: Study = { ...scenes, tables: { lesson: { rows, metrics: ['cider'], compare: [] } } };
  const [{ folder }] = (await runStudy(study, { ...reporter, tables: ['lesson'] })).runs;
  const [corpus, guides] = [await openStudyCorpus(scenes, 'sentences'), new Map<string, Set<string>>()];
  for await (const { image, guide = '', split } of corpus.examples())
    if (split === 'test') guides.set(image, (guides.get(image) ?? new Set<string>()).add(guide));
  const photos: Lesson['photos'] = [];
  for (const [image, own] of [...guides].filter(([, { size }]) => size >= 3).slice(0, 3))
    photos.push({ photo: await corpus.photo(image), credit: 'A synthetic scene', guides: [...own].slice(0, 3) });
  return { real: false, folder, captioner: await loadCaptioner(folder), photos };
}

/** The shipped model with real photos; or, if SigLIP cannot be had, a model trained now on `scenes`, a study of them. */
export async function openLesson(scenes: Study, reporter: Reporter = {}): Promise<Lesson> {
  try {
    const samples = samplePhotos();
    const photos = Object.entries(GUIDES).map(([name, guides]) => ({ ...samples[name], guides }));
    return {
      origin: 'The shipped model, on real photos.',
      real: true,
      folder: modelFolder('shipped'),
      captioner: await loadCaptioner(),
      photos,
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return {
      origin: `A small model on synthetic scenes, since the shipped one cannot run here: ${error.message}`,
      ...(await onScenes(scenes, reporter)),
    };
  }
}
