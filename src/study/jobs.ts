/** From a row to the arguments of `createModel` and `fit`, and the key under which its run is kept. */
import { createModel, type Examples, type FitOptions, type ImageInput, type Mix, type Model } from '../core';
import { type ModelOptions, parseVariant, trainingSettings, type TrainingSettings, variantOf } from '../core';
import type { Transformer } from '../core';
import type { PreparedCorpus } from '../data/prepared';
import { testSplit } from '../data/test-items';
import { fingerprint } from '../io/fingerprint';
import type { Pretrained } from '../pretrained';
import { loadModel, modelFingerprint } from '../stored/checkpoint';
import { modelPath } from './corpora';
import { skewed } from './guide-shares';
import { methodOf } from './methods';
import { hasModel, modelChoiceOf, partsOf, type Row, runName, trainingOf } from './rows';
import type { Study } from './types';
import type { Workspace } from './workspace';

export interface Job {
  /** Made of all that the run depends on, but for the kit's code, and of nothing else: no path, and no time. */
  key: string;
  train: Mix;
  training: TrainingSettings & Study['training'];
  fitOptions: FitOptions;
  /** The model before training. */
  newModel(): Promise<Model>;
}

type Part = Mix['parts'][number] & { dev: Examples; stamp: unknown };

async function partOf(workspace: Workspace, row: Row, [name, share]: [string, number]): Promise<Part> {
  const [corpus, settings] = [await workspace.corpus(name), trainingOf(workspace.study, row)];
  const guides = row.guides ?? corpus.guides;
  const inputs = inputsOf(workspace.study, row, corpus);
  const guided = async (split: 'train' | 'dev', source: string): ReturnType<typeof corpus.guided> => {
    const found = await corpus.guided(split, source, inputs);
    if (found.examples.length === 0) throw corpus.noExamples(split, source);
    return found;
  };
  const [train, dev] = [await guided('train', guides), await guided('dev', guides)];
  const like = row.sampleLike === undefined ? undefined : (await guided('train', row.sampleLike)).examples.length;
  const examples = skewed(like ? train.examples.sample(like, 'sample like') : train.examples, settings.guideSkew);
  const map = methodOf(workspace.study, 'map', settings);
  return {
    share,
    examples: map ? examples.map(map) : examples,
    dev: await testSplit(corpus, { split: 'dev', guides }, inputs),
    stamp: [train.fingerprint, like, share, dev.fingerprint, await Promise.all(inputs.map(corpus.features.stampOf))],
  };
}

/** The corpus's features that the row's model reads. */
export function inputsOf(study: Study, row: Row, { features }: PreparedCorpus): ImageInput[] {
  const images = hasModel(row) ? parseVariant(row.variant, Object.keys(study.features)).images : [];
  return features.inputs.filter(({ name }) => images.includes(name));
}

async function newJob(workspace: Workspace, row: Row): Promise<Job> {
  const { study } = workspace;
  const parts: Part[] = [];
  for (const part of partsOf(study, row.corpus)) parts.push(await partOf(workspace, row, part));
  const asked = trainingOf(study, row);
  const training = { ...asked, ...trainingSettings(asked, parts[0].examples.length) };
  const { from, create, ...size } = modelChoiceOf(study, row);
  const start = from && modelPath(study, from);
  const { guided, images } = parseVariant(row.variant, Object.keys(study.features));
  const variant = variantOf({ guided, images: images.map((name) => ({ name })) });
  const options: ModelOptions = { variant, seed: training.seed, ...(start ? {} : size) };

  const sorted = (settings: object): unknown => Object.entries(settings).sort();
  const own = [start && modelFingerprint(start), create, study.modules?.hash];
  const train = { parts };
  return {
    key: fingerprint([[options, training, study.decoding].map(sorted), own, parts.map(({ stamp }) => stamp)]),
    train,
    training,
    fitOptions: {
      ...trainingSettings(training, 0),
      dev: { parts: parts.map(({ dev }) => ({ examples: dev, share: 1 })) },
      decoding: decodingOf(study),
      objective: methodOf(study, 'objective', training),
      freeze: training.freeze === undefined ? undefined : new RegExp(training.freeze),
    },
    async newModel() {
      const earlier = start ? await loadModel<Transformer | Pretrained>(start) : undefined;
      if (earlier && 'adapter' in earlier) return earlier; // It is its adapter that is trained.
      const make = methodOf(study, 'create', { create }) ?? createModel;
      const model = await make({ train }, { ...options, from: earlier });
      if (!create) earlier?.dispose(); // A user's model may go on using it.
      return model;
    },
  };
}

export const jobOf = (workspace: Workspace, row: Row): Promise<Job> =>
  workspace.once(['job', runName(row)], () => newJob(workspace, row));

/** The options of `generate`. */
export function decodingOf(study: Study, changes: Row['decoding'] = {}): NonNullable<FitOptions['decoding']> {
  const decoding = { ...study.decoding, ...changes };
  return { ...decoding, adjust: methodOf(study, 'adjust', decoding) };
}
