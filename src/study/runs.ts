/** Trains a row's model, or finds it trained. A run's folder is in the cache, under the key of its job. */
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CurvePoint, Model, ModelSettings, Transformer } from '../core';
import { readChecked, writeChecked } from '../io/checked-json';
import { DamagedFile } from '../io/errors';
import { withLock } from '../io/lock';
import { cachePath } from '../io/paths';
import { checkpointFault, loadModel, loadWeights } from '../stored/checkpoint';
import { fit, statePath } from '../stored/training-state';
import { CODE_HASH } from './code-hash';
import { type Job, jobOf } from './jobs';
import { modelChoiceOf, rivalsOf, type Row, runName } from './rows';
import { BEST } from './types';
import type { Workspace } from './workspace';

/** What run.json holds. That file is written last, and marks the run as finished. */
interface RunRecord {
  version: 1;
  /** A hash of the kit's code that trained it. */
  code: string;
  /** For a model of your own, the sizes are those that its row asked for. */
  model: ModelSettings;
  parameters: number;
  training: Job['training'];
  examples: number;
  curve: CurvePoint[];
  seconds: number;
  /** Of the checkpoint that was kept, on the dev sample. */
  devCider: number;
  warnings: string[];
}

export interface Run extends RunRecord {
  name: string;
  /** Holds the checkpoint; `loadModel` and `caption --model` take it. */
  folder: string;
}

const recordPath = (folder: string): string => join(folder, 'run.json');

async function train(workspace: Workspace, row: Row, folder: string): Promise<RunRecord> {
  const { onProgress, onNote, signal } = workspace.options;
  const [job, name, warnings] = [await jobOf(workspace, row), runName(row), [] as string[]];
  const model: Model & Partial<Transformer> = await job.newModel();
  try {
    const history = await fit(model, job.train, {
      ...{ ...job.fitOptions, folder, signal },
      onProgress: (point) => onProgress?.(name, point),
      onWarning: (message) => (warnings.push(message), onNote?.(`warning: ${name}: ${message}`)),
    });
    const {
      images,
      guided,
      settings = { ...modelChoiceOf(workspace.study, row), images: [...images], guided },
    } = model;
    const record: RunRecord = {
      ...{ version: 1, code: CODE_HASH, model: settings, training: job.training, ...history, warnings },
      parameters: Object.values(model.weights).reduce((sum, { size }) => sum + size, 0),
      examples: job.train.parts.reduce((sum, { examples }) => sum + examples.length, 0),
      devCider: Math.max(...history.curve.flatMap(({ devCider }) => devCider ?? [])),
    };
    await writeChecked(recordPath(folder), record);
    await rm(statePath(folder));
    return record;
  } finally {
    model.dispose();
  }
}

/** A run whose saved state or best checkpoint is damaged starts again. */
async function trainWhole(workspace: Workspace, row: Row, folder: string): Promise<RunRecord> {
  await rm(recordPath(folder), { force: true });
  const again = async (fault: string): Promise<RunRecord> => {
    workspace.options.onNote?.(`${runName(row)}: ${fault}, so the run starts again.`);
    await rm(statePath(folder), { force: true });
    return train(workspace, row, folder);
  };
  const fault = existsSync(statePath(folder)) && checkpointFault(folder, { mayBeAbsent: true });
  if (fault) return again(fault);
  return train(workspace, row, folder).catch((error: unknown) => {
    if (error instanceof DamagedFile && error.path.startsWith(folder)) return again(`${error.path}: ${error.fault}`);
    throw error;
  });
}

function finishedRun(workspace: Workspace, folder: string, name: string): RunRecord | undefined {
  const { retrain, onNote, onProgress } = workspace.options;
  const record = readChecked<RunRecord>(recordPath(folder), onNote);
  const stale = record?.code !== CODE_HASH;
  if (!record || (stale && retrain)) return undefined;
  const fault = checkpointFault(folder);
  if (fault) return void onNote?.(`${name}: ${fault}, so it is trained again.`);
  onNote?.(
    `${name}: ${stale ? 'stale, since the model or training code has changed; --retrain trains it again' : 'already trained'}`,
  );
  for (const warning of record.warnings) onNote?.(`warning: ${name}: ${warning}`);
  for (const point of record.curve)
    onProgress?.(name, { ...point, steps: record.training.steps, secondsLeft: 0, earlier: true });
  return record;
}

export async function runOf(workspace: Workspace, row: Row): Promise<Run> {
  const { key } = await jobOf(workspace, row);
  return workspace.once(['run', key], () => {
    const [name, folder] = [runName(row), cachePath('runs', key)];
    const { onNote, signal } = workspace.options;
    const work = async (): Promise<Run> => ({
      name,
      folder,
      ...(finishedRun(workspace, folder, name) ?? (await trainWhole(workspace, row, folder))),
    });
    return withLock(folder, work, {
      signal,
      onWait: () => onNote?.(`${name}: waiting for another process, which holds ${folder}`),
    });
  });
}

/** The run's trained model. The caller disposes of it. */
export async function modelOf(workspace: Workspace, row: Row, { folder }: Run): Promise<Model> {
  if (!modelChoiceOf(workspace.study, row).create) return loadModel(folder);
  const model = await (await jobOf(workspace, row)).newModel();
  loadWeights(folder, model);
  return model;
}

/** In place of `best`: the variant with the highest dev CIDEr on the row's corpus; for a mix, on its corpora together. */
export async function withInputs(workspace: Workspace, row: Row): Promise<Row> {
  if (row.variant !== BEST || row.captions) return row;
  const totals = new Map<string, number>();
  for (const rival of rivalsOf(workspace.study, row))
    totals.set(rival.variant, (totals.get(rival.variant) ?? 0) + (await runOf(workspace, rival)).devCider);
  return { ...row, variant: [...totals].sort(([, a], [, b]) => b - a)[0][0] };
}
