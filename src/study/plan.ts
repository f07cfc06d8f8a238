/** What a study will cost on this machine, from a few timed steps of each kind of run. It stores nothing. */
import { UserError } from '../io/errors';
import { sizeOf } from '../io/safetensors';
import { newModel } from '../model/checkpoint';
import { type ModelSettings, parseVariant } from '../model/settings';
import { parameterCount } from '../model/weights';
import { ready } from '../tensor/backend';
import { learnVocabulary, modelText, Vocabulary } from '../text/vocabulary';
import { batches } from '../training/batches';
import { totalSteps, type TrainingSettings } from '../training/settings';
import { Trainer } from '../training/trainer';
import { passesFor } from '../vision/extraction';
import type { Features } from '../vision/extractor';
import { extractorOf, identityOf } from '../vision/registry';
import { needsOf } from './needs';
import { isTrained, modelChoiceOf, partsOf, rivalsOf, type Row, rowsOf, runName, trainingOf } from './rows';
import { chosenTables, type StudyOptions } from './run-study';
import { sizeUp, type Sizing } from './sizing';
import { BEST, type Study } from './types';

/** Steps are timed on a batch of at most this size, and scaled to the run's. */
const LARGEST_BATCH = 64;
const TIMED_STEPS = 3;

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
  const examples = sample.map(({ caption, guides }) => ({
    caption: modelText(caption),
    guides,
    readFeatures: (_: string, into: Float32Array) => void into.fill(1),
  }));
  // A sample has fewer subtokens than its corpus, so unused ones make up the number.
  const learned = learnVocabulary(
    examples.map(({ caption }) => caption),
    settings.subtokens,
  );
  const unused = Array.from({ length: settings.subtokens - learned.size }, (): [number, number] => [0, 0]);
  const model = newModel(settings, new Vocabulary([...learned.merges, ...unused]), 0);
  const timed = { ...training, batchSize: Math.min(LARGEST_BATCH, training.batchSize), accumulate: 1 };
  const [trainer, stream] = [new Trainer(model, timed, TIMED_STEPS + 1), batches([examples], model, timed)];
  await trainer.step(stream, 1);
  const started = performance.now();
  for (let step = 2; step <= TIMED_STEPS + 1; step++) await trainer.step(stream, step);
  const seconds = (performance.now() - started) / 1000;
  trainer.dispose();
  model.parameters.dispose();
  return seconds / TIMED_STEPS / timed.batchSize;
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
function trainedRows(study: Study, tables: string[]): Row[] {
  const rows = tables
    .flatMap((table) => rowsOf(study, table))
    .flatMap((row) => {
      if (row.variant !== BEST) return isTrained(row) ? [row] : [];
      const rivals = rivalsOf(study, row);
      return [
        ...rivals,
        { ...row, variant: rivals.map(({ variant }) => variant).sort((a, b) => b.length - a.length)[0] },
      ];
    });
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
  for (const row of trainedRows(study, tables)) {
    const [[corpus]] = partsOf(study, row.corpus);
    const sizing = sizings.get(corpus) as Sizing;
    if (sizing.sample.length === 0) throw new UserError(`${corpus} has no train examples.`);
    const { guided, images } = parseVariant(row.variant, Object.keys(study.features));
    const model = { ...modelChoiceOf(study, row), guided, images: images.map((input) => sizing.inputs[input]) };
    const training = trainingOf(study, row);
    const [steps, examplesPerStep] = [totalSteps(training, sizing.training), training.batchSize * training.accumulate];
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
