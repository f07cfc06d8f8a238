/** Trains a row's model, or finds it trained. A run's folder is in the cache, under the key of its job. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { type Decoding, describe } from '../captioning/describe';
import { writeJson } from '../io/atomic';
import { fingerprint } from '../io/fingerprint';
import { readJson } from '../io/json';
import { withLock } from '../io/lock';
import { cachePath } from '../io/paths';
import { scoreCaptions } from '../metrics/score';
import type { Model } from '../model/checkpoint';
import type { ModelSettings } from '../model/settings';
import { ready } from '../tensor/backend';
import type { TrainingSettings } from '../training/settings';
import { type CurvePoint, removeState } from '../training/state';
import { train } from '../training/train';
import { type Job, jobOf, newModelFor } from './jobs';
import type { PreparedCorpus } from './prepared';
import { rivalsOf, type Row, runName } from './rows';
import { type TestItem, testItems } from './test-items';
import { BEST } from './types';
import type { Workspace } from './workspace';

/** What run.json holds. That file is written last, and marks the run as finished. */
interface RunRecord {
  version: 1;
  /** A hash of the model and training code. */
  code: string;
  model: ModelSettings;
  training: TrainingSettings;
  examples: number;
  curve: CurvePoint[];
  seconds: number;
  /** Of the checkpoint that was kept, on the dev sample. */
  devCider: number;
}

export interface Run extends RunRecord {
  name: string;
  /** Holds the checkpoint; `loadCaptioner` and `caption --model` take it. */
  folder: string;
}

function codeHash(): string {
  const isSource = (file: string): boolean => extname(file) === extname(__filename) && !/\.(test|fixture)\./.test(file);
  const folders = ['model', 'training'].map((folder) => join(__dirname, '..', folder));
  return fingerprint(
    folders.flatMap((folder) =>
      readdirSync(folder)
        .filter(isSource)
        .sort()
        .map((file) => readFileSync(join(folder, file), 'utf8')),
    ),
  );
}

const runFolder = (job: Job): string => cachePath('runs', job.key);
const recordPath = (folder: string): string => join(folder, 'run.json');

export async function captionItems(
  workspace: Workspace,
  model: Model,
  corpus: PreparedCorpus,
  items: TestItem[],
  decoding?: Decoding,
): Promise<string[]> {
  const search = { ...workspace.study.decoding, ...decoding };
  // A photo's examples often share a guide, and a model may read only one of the two. Each input is decoded once.
  const inputOf = ({ guide, seen }: TestItem): string =>
    JSON.stringify([(model.settings.guided || search.forceGuide) && guide, model.settings.images.length && seen.image]);
  const distinct = [...new Map(items.map((item) => [inputOf(item), item])).values()];
  const requests = distinct.map(({ guide, seen }) => ({ guide, readFeatures: corpus.features.reader(seen) }));
  const captions = await describe(model, requests, { ...search, signal: workspace.options.signal });
  const byInput = new Map(distinct.map((item, index) => [inputOf(item), captions[index][0].text]));
  return items.map((item) => byInput.get(inputOf(item)) as string);
}

/** CIDEr on a fixed sample of dev; for a mix, the mean over its corpora. */
async function devCiderOf(workspace: Workspace, { parts, training }: Job): Promise<(model: Model) => Promise<number>> {
  const samples = await Promise.all(
    parts.map(({ corpus, guides }) => testItems(corpus, { split: 'dev', guides, sample: training.devSample })),
  );
  return async (model) => {
    let sum = 0;
    for (const [part, items] of samples.entries()) {
      const captions = await captionItems(workspace, model, parts[part].corpus, items);
      const scored = items.map(({ references }, id) => ({ id, references, caption: captions[id] }));
      sum += (await scoreCaptions(scored, { metrics: ['cider'], resamples: 0 })).scores.CIDEr;
    }
    return sum / parts.length;
  };
}

async function trainJob(workspace: Workspace, job: Job, name: string): Promise<RunRecord> {
  const { onProgress, signal } = workspace.options;
  const [folder, sources] = [runFolder(job), job.parts.map(({ source }) => source)];
  await ready();
  const devCider = await devCiderOf(workspace, job);
  const model = await newModelFor(workspace, job);
  try {
    const history = await train({
      model,
      sources,
      settings: job.training,
      folder,
      devCider,
      signal,
      onProgress: (point) => onProgress?.(name, point),
    });
    const record: RunRecord = {
      version: 1,
      code: codeHash(),
      model: model.settings,
      training: job.training,
      examples: sources.reduce((total, { length }) => total + length, 0),
      ...history,
      devCider: Math.max(...history.curve.flatMap(({ devCider }) => devCider ?? [])),
    };
    await writeJson(recordPath(folder), record);
    await removeState(folder);
    return record;
  } finally {
    model.parameters.dispose();
  }
}

async function finishedRun(workspace: Workspace, folder: string, name: string): Promise<RunRecord | undefined> {
  const { retrain, onNote, onProgress } = workspace.options;
  if (!existsSync(recordPath(folder))) return undefined;
  const record = (await readJson(recordPath(folder))) as RunRecord;
  const stale = record.code !== codeHash();
  if (stale && retrain) {
    await rm(recordPath(folder));
    return undefined;
  }
  onNote?.(
    `${name}: ${stale ? 'stale, since the model or training code has changed; --retrain trains it again' : 'already trained'}`,
  );
  for (const point of record.curve)
    onProgress?.(name, { ...point, steps: record.training.steps as number, secondsLeft: 0, earlier: true });
  return record;
}

export async function runOf(workspace: Workspace, row: Row): Promise<Run> {
  const job = await jobOf(workspace, row);
  return workspace.once(['run', job.key], () => {
    const [name, folder] = [runName(row), runFolder(job)];
    const { onNote, signal } = workspace.options;
    const work = async (): Promise<Run> => ({
      name,
      folder,
      ...((await finishedRun(workspace, folder, name)) ?? (await trainJob(workspace, job, name))),
    });
    return withLock(folder, work, {
      signal,
      onWait: () => onNote?.(`${name}: waiting for another process, which holds ${folder}`),
    });
  });
}

/** In place of `best`: the variant with the highest dev CIDEr on the row's corpus; for a mix, on its corpora together. */
export async function withInputs(workspace: Workspace, row: Row): Promise<Row> {
  if (row.variant !== BEST || row.captions) return row;
  const totals = new Map<string, number>();
  for (const rival of rivalsOf(workspace.study, row))
    totals.set(rival.variant, (totals.get(rival.variant) ?? 0) + (await runOf(workspace, rival)).devCider);
  return { ...row, variant: [...totals].sort(([, a], [, b]) => b - a)[0][0] };
}
