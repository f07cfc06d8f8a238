/** The model and the photos that the teaching notebooks work with, online or not. */
import { type Captioner, loadCaptioner } from '../captioning/captioner';
import { type SamplePhoto, samplePhotos } from '../corpus/samples';
import { writeAtomically } from '../io/atomic';
import { UserError } from '../io/errors';
import { cachePath, packagePath } from '../io/paths';
import { modelFolder } from '../stored/checkpoint';
import { openStudyCorpus } from './corpora';
import type { Reporter } from './workspace';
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
  /** The first photo's path, with a guide and a true caption, as `dataset` takes them. */
  example: { image: string; guide: string; caption: string };
}

const GUIDES = {
  photographer: ['grass', 'camera', 'coat'],
  coffee: ['cup', 'spoon', 'table'],
  astronaut: ['flag', 'helmet', 'smiling'],
  cat: ['cat', 'eyes', 'whiskers'],
};
const EXAMPLE = { guide: 'camera', caption: 'a man in a black coat looks through a camera' };

async function onScenes(scenes: Study, reporter: Reporter): Promise<Omit<Lesson, 'origin'>> {
  const rows = [{ corpus: ['sentences'], variant: ['T+G+R_GR'], model: { copy: [true] } }];
  const study: Study = { ...scenes, tables: { lesson: { rows, metrics: ['cider'], compare: [] } } };
  const [{ folder }] = (await runStudy(study, { ...reporter, tables: ['lesson'] })).runs;
  // For each test picture, a caption by each of its guides.
  const [corpus, pictures] = [await openStudyCorpus(scenes, 'sentences'), new Map<string, Record<string, string>>()];
  for await (const { image, guide = '', caption, split } of corpus.examples())
    if (split === 'test') pictures.set(image, { ...pictures.get(image), [guide]: caption });
  const chosen = [...pictures].filter(([, captions]) => Object.keys(captions).length >= 3).slice(0, 3);
  const photos: Lesson['photos'] = [];
  for (const [image, captions] of chosen) {
    const guides = Object.keys(captions).slice(0, 3);
    photos.push({ photo: await corpus.photo(image), credit: 'A synthetic scene', guides });
  }
  const [[name, captions]] = chosen;
  const [image, guide] = [cachePath('lesson', name), photos[0].guides[1]];
  await writeAtomically(image, photos[0].photo);
  const example = { image, guide, caption: captions[guide] };
  return { real: false, folder, captioner: await loadCaptioner(folder), photos, example };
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
      example: { image: packagePath('data', 'photos', 'photographer.jpg'), ...EXAMPLE },
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return {
      origin: `A small model on synthetic scenes, since the shipped one cannot run here: ${error.message}`,
      ...(await onScenes(scenes, reporter)),
    };
  }
}
