/** From a row to the arguments of `createModel` and `fit`, and the key under which its run is kept. */

import {
  createModel,
  type Examples,
  type FitOptions,
  type ImageInput,
  type Mix,
  type Model,
  selfCritical,
} from '../core';
import { type ModelOptions, parseVariant, trainingSettings, type TrainingSettings, variantOf } from '../core';
import { skewed } from '../data/guide-shares';
import type { PreparedCorpus } from '../data/prepared';
import { testSplit } from '../data/test-items';
import { UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { loadModel, modelFingerprint, readSettings } from '../stored/checkpoint';
import { methodOf, SELF_CRITICAL } from './methods';
import { inputNames, startOf } from './needs';
import { modelChoiceOf, partsOf, type Row, runName, trainingOf } from './rows';
import type { Study } from './types';
import type { Workspace } from './workspace';

export interface Job {
  /** Made of all that the run depends on, but for the kit's code, and of nothing else: no path, and no time. */
  key: string;
  train: Mix;
  training: TrainingSettings & Study['training'];
  fitOptions: FitOptions;
  /** Extracts the features that training reads. Finding the key needs none. */
  extract(): Promise<void>;
  /** The model before training. */
  newModel(): Promise<Model>;
}

type Part = Mix['parts'][number] & { dev: Examples; corpus: PreparedCorpus; inputs: ImageInput[]; stamp: unknown };

/** The corpus's features that the row's model reads. */
export function inputsOf(study: Study, row: Row, { name, features }: PreparedCorpus): ImageInput[] {
  const names = inputNames(study, row, name);
  return features.inputs.filter((input) => names.includes(input.name));
}

async function partOf(workspace: Workspace, row: Row, [name, share]: [string, number]): Promise<Part> {
  const [corpus, settings] = [await workspace.corpus(name), trainingOf(workspace.study, row)];
  const [guides, inputs] = [row.guides ?? corpus.guides, inputsOf(workspace.study, row, corpus)];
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
    ...{ share, corpus, inputs },
    examples: map ? examples.map(map) : examples,
    dev: await testSplit(corpus, { split: 'dev', guides }, inputs),
    stamp: [train.fingerprint, like, share, dev.fingerprint, await Promise.all(inputs.map(corpus.features.stampOf))],
  };
}

/** A setting that is switched off is left out, so that one which the kit gains later changes no key. */
const inForce = (settings: object): unknown =>
  Object.entries(settings)
    .filter(([, value]) => value)
    .sort();

async function newJob(workspace: Workspace, row: Row): Promise<Job> {
  const [{ study }, parts] = [workspace, [] as Part[]];
  for (const part of partsOf(study, row.corpus)) parts.push(await partOf(workspace, row, part));
  const [asked, start, train] = [trainingOf(study, row), startOf(study, row), { parts }];
  const training = { ...asked, ...trainingSettings(asked, parts[0].examples.length) };
  if (parts[0].inputs.every(({ shape: [regions] }) => regions === 1)) training.regionDropout = 0;
  const { create, ...size } = { ...modelChoiceOf(study, row), from: undefined };
  const stored = start ? readSettings(start) : undefined;
  const known = new Set([...(stored?.images ?? []).map(({ name }) => name), ...Object.keys(study.features)]);
  const { guided, images } = parseVariant(row.variant, [...known]);
  const variant = variantOf({ guided, images: images.map((name) => ({ name })) });
  const options: ModelOptions = { variant, seed: training.seed, ...(start ? {} : size) };
  const own = [start && modelFingerprint(start), create, Object.entries(study.decoding).sort(), study.modules?.hash];
  return {
    key: fingerprint([inForce(options), inForce(training), own, parts.map(({ stamp }) => stamp)]),
    train,
    training,
    fitOptions: {
      ...trainingSettings(training, 0),
      dev: { parts: parts.map(({ dev }) => ({ examples: dev, share: 1 })) },
      decoding: decodingOf(study),
      objective: SELF_CRITICAL.has(training.objective)
        ? selfCritical(train, { ...SELF_CRITICAL.get(training.objective), seed: training.seed })
        : methodOf(study, 'objective', training),
      freeze: training.freeze === undefined ? undefined : new RegExp(training.freeze),
    },
    async extract() {
      for (const { corpus, inputs } of parts)
        for (const split of ['train', 'dev'] as const) await corpus.extract(split, inputs);
    },
    async newModel() {
      const earlier = start ? await loadModel<Model>(start) : undefined;
      if (earlier && !create && variant === variantOf(earlier)) return earlier;
      if (earlier && !create && !('settings' in earlier)) {
        earlier.dispose();
        throw new UserError(`${runName(row)}: that model is ${variantOf(earlier)}, and no input can be added to it.`);
      }
      const make = methodOf(study, 'create', { create }) ?? createModel;
      const model = await make({ train }, { ...options, from: earlier as ModelOptions['from'] });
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
