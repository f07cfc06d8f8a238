/** What a study will cost on this machine, from a few timed steps of each kind of run. It stores nothing. */
import * as tf from '@tensorflow/tfjs';
import { Examples, fit, type Model, type ModelSettings, trainingSettings } from '../core';
import { type TrainingSettings, transformerOf, weightSpecs } from '../core';
import { UserError } from '../io/errors';
import { sizeOf } from '../io/safetensors';
import { loadModel } from '../stored/checkpoint';
import { ready } from '../tensor/backend';
import { learnVocabulary, modelText, Vocabulary } from '../text/vocabulary';
import { passesFor } from '../vision/extraction';
import type { Features } from '../vision/extractor';
import { extractorOf, identityOf } from '../vision/registry';
import { inputNames, needsOf, startOf } from './needs';
import { askedOf, byRun, modelChoiceOf, partsOf, rivalsOf, type Row, runName, trainingOf } from './rows';
import { chosenTables, type StudyOptions } from './run-study';
import { sizeUp, type Sizing } from './sizing';
import { BEST, type Study } from './types';

/** Steps are timed on a batch of at most this size, and scaled to the run's. */
const LARGEST_BATCH = 64;
/** The first steps load graphs, so the quickest of these few counts. */
const TIMED_STEPS = 6;

export interface Plan {
  corpora: { name: string; found: boolean; photos: number; hours: number; bytes: number }[];
  runs: { name: string; steps: number; examplesPerStep: number; hours: number; bytes: number }[];
  hours: number;
  bytes: number;
}

/** A sample has fewer subtokens than its corpus, so unused ones make up the number. */
function blankModel(settings: ModelSettings, { sample }: Sizing): Model {
  const texts = sample.map(({ caption }) => modelText(caption));
  const { merges, size } = learnVocabulary(texts, settings.subtokens);
  const unused = Array.from({ length: settings.subtokens - size }, (): [number, number] => [0, 0]);
  const zeros = Object.entries(weightSpecs(settings)).map(([name, { shape }]) => [name, tf.zeros(shape)]);
  return transformerOf(settings, new Vocabulary([...merges, ...unused]), Object.fromEntries(zeros));
}

/** The seconds for an example, and the bytes of the checkpoint. It disposes of the model. */
async function costOf(model: Model, training: TrainingSettings, { sample }: Sizing): Promise<[number, number]> {
  const [batchSize, times] = [Math.min(LARGEST_BATCH, training.batchSize), [performance.now()]];
  // Each new shape of batch is traced first, so the steps all take one batch, of captions of a middling length.
  const sorted = [...sample].sort((a, b) => a.caption.length - b.caption.length);
  const batch = sorted.slice(Math.max(0, (sorted.length - batchSize) / 2)).slice(0, batchSize);
  const split = new Examples(batch.length, (at) => batch[at], {
    inputs: model.images,
    read: (_, __, to) => to.fill(1),
  });
  const [stop, bytes] = [
    new AbortController(),
    Object.values(model.weights).reduce((sum, { size }) => sum + 4 * size, 0),
  ];
  const onProgress = (): void => void (times.push(performance.now()) > TIMED_STEPS && stop.abort());
  // A run of 60 steps or fewer reports each one.
  const timed = { ...training, batchSize, accumulate: 1, steps: Math.min(60, training.steps) };
  await fit(model, split, { ...timed, signal: stop.signal, onProgress, onWarning() {} })
    .catch((error: unknown) => stop.signal.aborted || Promise.reject(error))
    .finally(model.dispose);
  return [Math.min(...times.slice(1).map((time, step) => time - times[step])) / 1000 / batchSize, bytes];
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

/** `best` is not known yet, so its dearest rival stands in for it. */
function dearest(study: Study, row: Row): Row {
  const variants = (row.variant === BEST ? rivalsOf(study, row) : [row]).map(({ variant }) => variant);
  return { ...row, variant: variants.sort((a, b) => b.length - a.length)[0] };
}

/** An upper bound for training and extraction: it counts what is cached, and what early stopping or a filter would save. */
export async function planStudy(study: Study, options: Pick<StudyOptions, 'tables'> = {}): Promise<Plan> {
  const { tables, statistics } = chosenTables(study, options);
  const [asked, sizings, paces] = [askedOf(study, tables), new Map<string, Sizing>(), new Map<string, unknown>()];
  const pace = async <T>(key: unknown, measure: () => Promise<T>): Promise<T> => {
    if (!paces.has(JSON.stringify(key))) paces.set(JSON.stringify(key), await measure());
    return paces.get(JSON.stringify(key)) as T;
  };
  const [corpora, runs]: [Plan['corpora'], Plan['runs']] = [[], []];

  for (const [name, needs] of needsOf(study, asked, statistics)) {
    const sizing = await sizeUp(study, name, needs);
    const { found, photos, photo, stored } = sizing;
    sizings.set(name, sizing);
    const networks = [...new Set(stored.map((feature) => extractorOf(feature).name))].sort();
    const seconds = photo ? await pace(networks, () => secondsPerPhoto(stored, photo)) : 0;
    corpora.push({ name, found, photos, hours: (photos * seconds) / 3600, bytes: photos * bytesPerPhoto(stored) });
  }
  await ready();
  for (const [{ row: listed }] of byRun(asked)) {
    const [row, [[corpus]]] = [dearest(study, listed), partsOf(study, listed.corpus)];
    if (runs.some(({ name }) => name === runName(row))) continue;
    const [sizing, start] = [sizings.get(corpus) as Sizing, startOf(study, row)];
    if (sizing.sample.length === 0) throw new UserError(`${corpus} has no train examples.`);
    const images = sizing.inputs.filter(({ name }) => inputNames(study, row, corpus).includes(name));
    const settings = { ...modelChoiceOf(study, row), guided: /\bT\b/.test(row.variant), images };
    const training = trainingSettings(trainingOf(study, row), sizing.training);
    const [seconds, bytes] = await pace([sizing.found && corpus, settings, training.optimizer], async () =>
      costOf(start ? await loadModel(start) : blankModel(settings, sizing), training, sizing),
    );
    const [steps, examplesPerStep] = [training.steps, training.batchSize * training.accumulate];
    runs.push({
      name: runName(listed),
      steps,
      examplesPerStep,
      hours: (steps * examplesPerStep * seconds) / 3600,
      bytes,
    });
  }
  const total = (key: 'hours' | 'bytes'): number => [...corpora, ...runs].reduce((sum, each) => sum + each[key], 0);
  return { corpora, runs, hours: total('hours'), bytes: total('bytes') };
}
