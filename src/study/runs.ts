/**
 * Trains a row's model, or finds it trained. A run's folder is in the cache, under the key of its job. A results folder
 * keeps each run too, under the same key, with its captions and without its checkpoint: such a run is committed.
 */
import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CurvePoint, Model, ModelSettings, Transformer } from '../core';
import { readChecked, writeChecked } from '../io/checked-json';
import { DamagedFile } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { withLock } from '../io/lock';
import { cachePath } from '../io/paths';
import { mean } from '../metrics/seeds';
import { checkpointFault, loadModel, loadWeights } from '../stored/checkpoint';
import { fit, statePath } from '../stored/training-state';
import { CODE_HASH, STORED_CODE_HASH } from './code-hash';
import { type Job, jobOf } from './jobs';
import { startOf } from './needs';
import { modelChoiceOf, rivalsOf, type Row, runName } from './rows';
import { BEST, type Study } from './types';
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
  key: string;
  /** Holds the checkpoint, unless the run was `reused`; `loadModel` and `caption --model` take it. */
  folder: string;
  /** It was taken from a results folder. */
  reused?: boolean;
}

/** A model's captions for one request. */
export interface Written {
  captions: string[];
  /** Each one's CIDEr when it was written; null without a reference. */
  cider: (number | null)[];
  warning?: string;
}

/** `written` goes by the key of the request. A table's scores are made anew from those captions. */
interface Committed {
  run: Run;
  written: Record<string, Written>;
}

const committedPath = (results: string, key: string): string => join(results, 'runs', `${key}.json.gz`);

const recordPath = (folder: string): string => join(folder, 'run.json');

export const codeOf = (study: Study, row: Row): string => (startOf(study, row) ? STORED_CODE_HASH : CODE_HASH);

async function train(workspace: Workspace, row: Row, folder: string): Promise<RunRecord> {
  const { onProgress, onNote, signal } = workspace.options;
  const [job, name, warnings] = [await jobOf(workspace, row), runName(row), [] as string[]];
  await job.extract();
  const model: Model & Partial<Transformer> = await job.newModel();
  try {
    const history = await fit(model, job.train, {
      ...{ ...job.fitOptions, folder, signal },
      onProgress: (point) => onProgress?.(name, point),
      onWarning: (message) => (warnings.push(message), onNote?.(`warning: ${name}: ${message}`)),
    });
    const { images, guided } = model;
    const record: RunRecord = {
      ...{ version: 1, code: codeOf(workspace.study, row), training: job.training, ...history, warnings },
      model: model.settings ?? { ...modelChoiceOf(workspace.study, row), images: [...images], guided },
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

/** Tells of a run that was finished earlier, as it would have told of itself. */
function retell({ study, options }: Workspace, row: Row, record: RunRecord, state: string): void {
  const [name, { onNote, onProgress }] = [runName(row), options];
  const stale = 'stale, since the model or training code has changed; --retrain trains it again';
  onNote?.(`${name}: ${record.code === codeOf(study, row) ? state : stale}`);
  for (const warning of record.warnings) onNote?.(`warning: ${name}: ${warning}`);
  for (const point of record.curve)
    onProgress?.(name, { ...point, steps: record.training.steps, secondsLeft: 0, earlier: true });
}

/** The cache's record of the row's run, unless that is to be trained again. */
export async function cachedRecord(workspace: Workspace, row: Row): Promise<RunRecord | undefined> {
  const [{ retrain, onNote }, { key }] = [workspace.options, await jobOf(workspace, row)];
  const record = readChecked<RunRecord>(recordPath(cachePath('runs', key)), onNote);
  return retrain && record?.code !== codeOf(workspace.study, row) ? undefined : record;
}

export async function runOf(workspace: Workspace, row: Row): Promise<Run> {
  const { key } = await jobOf(workspace, row);
  const [name, folder, { onNote, signal }] = [runName(row), cachePath('runs', key), workspace.options];
  const work = async (): Promise<Run> => {
    const record = await cachedRecord(workspace, row);
    const fault = record && checkpointFault(folder);
    if (fault) onNote?.(`${name}: ${fault}, so it is trained again.`);
    else if (record) retell(workspace, row, record, 'already trained');
    return { ...(record && !fault ? record : await trainWhole(workspace, row, folder)), name, key, folder };
  };
  const onWait = (): void => onNote?.(`${name}: waiting for another process, which holds ${folder}`);
  return workspace.once(['run', key], () => withLock(folder, work, { signal, onWait }));
}

/** A key's first run comes before those that `commitRun` has put beside it. */
function readCommitted({ options: { reuse = [], onNote } }: Workspace, key: string): Committed[] {
  return reuse
    .map((results) => join(results, 'runs'))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name.startsWith(key) && name.endsWith('.json.gz'))
        .sort()
        .flatMap((name) => readChecked<Committed>(join(folder, name), onNote) ?? []),
    );
}

/** The row's committed run, if the cache has none of its own and that one has captions for all of the `requests`. */
export async function committedRun(
  workspace: Workspace,
  row: Row,
  requests: readonly { key: string }[],
): Promise<Committed | undefined> {
  const { key } = await jobOf(workspace, row);
  const [name, folder] = [runName(row), cachePath('runs', key)];
  if (workspace.options.retrain || existsSync(recordPath(folder))) return undefined;
  const all = readCommitted(workspace, key);
  const found = all.find(({ written }) => requests.every(({ key }) => key in written));
  if (!found) {
    const note = `${name}: earlier results hold no model, and lack captions that are asked for, so it is trained again.`;
    if (all.length > 0) await workspace.once(['lacking', key], async () => workspace.options.onNote?.(note));
    return undefined;
  }
  const state = 'reused from earlier results, which hold no model; --retrain trains it again';
  await workspace.once(['reused', key], async () => retell(workspace, row, found.run, state));
  return { ...found, run: { ...found.run, name, folder, reused: true } };
}

/**
 * Adds to the captions that the results folder has of this run. Another processor rounds otherwise, so a run that is trained
 * again may go otherwise. It is then put beside the first, on which other tables rest, and replaces it only with `retrain`.
 */
export async function commitRun(workspace: Workspace, run: Run, written: Committed['written']): Promise<void> {
  const { out, retrain, onNote } = workspace.options;
  const isSame = (other: Committed): boolean => fingerprint(other.run.curve) === fingerprint(run.curve);
  await workspace.once(['checked', run.key], async () => {
    const [earlier] = readCommitted(workspace, run.key);
    const scores = `dev CIDEr ${run.devCider.toFixed(3)} here, and ${earlier?.run.devCider.toFixed(3)} there`;
    if (earlier && !isSame(earlier)) onNote?.(`${run.name}: its curve differs from the committed run's: ${scores}`);
    else if (earlier && retrain) onNote?.(`${run.name}: its curve is the same as the committed run's`);
  });
  if (!out) return;
  const isOwn = (other: Committed): boolean => isSame(other) && other.run.code === run.code;
  const first = readChecked<Committed>(committedPath(out, run.key), onNote);
  const beside = first && !isOwn(first) && !retrain;
  const path = committedPath(out, beside ? `${run.key}_${fingerprint([run.curve, run.code])}` : run.key);
  const earlier = beside ? readChecked<Committed>(path, onNote) : first;
  const kept = earlier && isOwn(earlier) ? earlier.written : undefined;
  const committed = { run: { ...run, folder: undefined, reused: undefined }, written: { ...kept, ...written } };
  if (!kept || fingerprint(committed.written) !== fingerprint(kept)) await writeChecked(path, committed);
}

/** The run's trained model. The caller disposes of it. */
export async function modelOf(workspace: Workspace, row: Row, { folder }: Run): Promise<Model> {
  if (!modelChoiceOf(workspace.study, row).create) return loadModel(folder);
  const model = await (await jobOf(workspace, row)).newModel();
  loadWeights(folder, model);
  return model;
}

/** In place of `best`: the variant with the highest dev CIDEr, as a mean over its seeds and the row's corpora. */
export async function withInputs(workspace: Workspace, row: Row): Promise<Row> {
  if (row.variant !== BEST || row.captions) return row;
  const scores = new Map<string, number[]>();
  for (const rival of rivalsOf(workspace.study, row)) {
    const { devCider } = (await committedRun(workspace, rival, []))?.run ?? (await runOf(workspace, rival));
    scores.set(rival.variant, [...(scores.get(rival.variant) ?? []), devCider]);
  }
  return { ...row, variant: [...scores].sort(([, a], [, b]) => mean(b) - mean(a))[0][0] };
}
