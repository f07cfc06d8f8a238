/** What a study will cost on this machine, from a few timed steps of each kind of run. It stores nothing. */
import * as tf from '@tensorflow/tfjs';
import { Examples, fit, type ModelSettings, parameterCount, parseVariant, trainingSettings } from '../core';
import { type TrainingSettings, transformerOf, weightSpecs } from '../core';
import { UserError } from '../io/errors';
import { sizeOf } from '../io/safetensors';
import { ready } from '../tensor/backend';
import { learnVocabulary, modelText, Vocabulary } from '../text/vocabulary';
import { passesFor } from '../vision/extraction';
import type { Features } from '../vision/extractor';
import { extractorOf, identityOf } from '../vision/registry';
import { needsOf } from './needs';
import { modelChoiceOf, partsOf, rivalsOf, type Row, runName, trainedRows, trainingOf } from './rows';
import { chosenTables, type StudyOptions } from './run-study';
import { sizeUp, type Sizing } from './sizing';
import { type Study } from './types';

/** Steps are timed on a batch of at most this size, and scaled to the run's. */
const LARGEST_BATCH = 64;
/** The first steps load graphs and meet new shapes, so the quickest of these few counts. */
const TIMED_STEPS = 6;

export interface Plan {
  corpora: { name: string; found: boolean; photos: number; hours: number; bytes: number }[];
  runs: { name: string; steps: number; examplesPerStep: number; hours: number; bytes: number }[];
  hours: number;
  bytes: number;
}

async function secondsPerExample(
  settings: ModelSettings,
  training: TrainingSettings,
  { sample }: Sizing,
): Promise<number> {
  await ready();
  const split = new Examples(sample.length, (index) => sample[index], {
    inputs: settings.images,
    read: (_, __, into) => into.fill(1),
  });
  // A sample has fewer subtokens than its corpus, so unused ones make up the number.
  const learned = learnVocabulary(
    sample.map(({ caption }) => modelText(caption)),
    settings.subtokens,
  );
  const unused = Array.from({ length: settings.subtokens - learned.size }, (): [number, number] => [0, 0]);
  const zeros = Object.entries(weightSpecs(settings)).map(([name, { shape }]) => [name, tf.zeros(shape)]);
  const model = transformerOf(settings, new Vocabulary([...learned.merges, ...unused]), Object.fromEntries(zeros));
  const [batchSize, times, stop] = [
    Math.min(LARGEST_BATCH, training.batchSize),
    [performance.now()],
    new AbortController(),
  ];
  const onProgress = (): void => void (times.push(performance.now()) > TIMED_STEPS && stop.abort());
  // A run of 60 steps or fewer reports each one.
  const timed = {
    ...training,
    batchSize,
    accumulate: 1,
    steps: Math.min(60, training.steps),
    signal: stop.signal,
    onProgress,
  };
  await fit(model, split, timed)
    .catch((error: unknown) => stop.signal.aborted || Promise.reject(error))
    .finally(model.dispose);
  return Math.min(...times.slice(1).map((time, step) => time - times[step])) / 1000 / batchSize;
}

async function secondsPerPhoto(stored: string[], photo: Buffer): Promise<number> {
  const values: Features = {};
  let seconds = 0;
  for (const extractor of passesFor(stored)) {
    const network = await extractor.open();
    Object.assign(values, (await network.prepare(photo, values))());
    const started = performance.now();
    (await network.prepare(photo, values))();
    seconds += (performance.now() - started) / 1000;
    network.dispose();
  }
  return seconds;
}

/** The bytes of one photo's features, with those that they are computed from. */
function bytesPerPhoto(stored: string[]): number {
  const names = new Set([...stored, ...passesFor(stored).flatMap(({ needs = [] }) => needs)]);
  return [...names].reduce((total, name) => total + 2 * sizeOf(identityOf(name).shape), 0);
}

/** The rows that train something. `best` is not known yet, so its dearest rival stands in for it. */
function plannedRows(study: Study, tables: string[]): Row[] {
  const dearest = (row: Row): string =>
    rivalsOf(study, row)
      .map(({ variant }) => variant)
      .sort((a, b) => b.length - a.length)[0];
  const rows = [
    ...trainedRows(study, tables, false).map(({ row }) => row),
    ...trainedRows(study, tables, true).map(({ row }) => ({ ...row, variant: dearest(row) })),
  ];
  return [...new Map(rows.map((row) => [runName(row), row])).values()];
}

/** An upper bound for training and extraction: it counts what is cached, and what early stopping or a filter would save. */
export async function planStudy(study: Study, options: Pick<StudyOptions, 'tables'> = {}): Promise<Plan> {
  const { tables, statistics } = chosenTables(study, options);
  const [sizings, paces] = [new Map<string, Sizing>(), new Map<string, number>()];
  const pace = async (key: unknown, measure: () => Promise<number>): Promise<number> => {
    if (!paces.has(JSON.stringify(key))) paces.set(JSON.stringify(key), await measure());
    return paces.get(JSON.stringify(key)) as number;
  };
  const [corpora, runs]: [Plan['corpora'], Plan['runs']] = [[], []];

  for (const [name, needs] of needsOf(study, tables, statistics)) {
    const sizing = await sizeUp(study, name, needs);
    const { found, photos, photo, stored } = sizing;
    sizings.set(name, sizing);
    const networks = [...new Set(stored.map((feature) => extractorOf(feature).name))].sort();
    const seconds = photo ? await pace(networks, () => secondsPerPhoto(stored, photo)) : 0;
    corpora.push({ name, found, photos, hours: (photos * seconds) / 3600, bytes: photos * bytesPerPhoto(stored) });
  }
  for (const row of plannedRows(study, tables)) {
    const [[corpus]] = partsOf(study, row.corpus);
    const sizing = sizings.get(corpus) as Sizing;
    if (sizing.sample.length === 0) throw new UserError(`${corpus} has no train examples.`);
    const { guided, images } = parseVariant(row.variant, Object.keys(study.features));
    const model = {
      ...modelChoiceOf(study, row),
      guided,
      images: sizing.inputs.filter(({ name }) => images.includes(name)),
    };
    const training = trainingSettings(trainingOf(study, row), sizing.training);
    const [steps, examplesPerStep] = [training.steps, training.batchSize * training.accumulate];
    const seconds = await pace([sizing.found && corpus, model, training.optimizer], () =>
      secondsPerExample(model, training, sizing),
    );
    runs.push({
      name: runName(row),
      steps,
      examplesPerStep,
      hours: (steps * examplesPerStep * seconds) / 3600,
      bytes: 4 * parameterCount(model),
    });
  }
  const total = (key: 'hours' | 'bytes'): number => [...corpora, ...runs].reduce((sum, each) => sum + each[key], 0);
  return { corpora, runs, hours: total('hours'), bytes: total('bytes') };
}
