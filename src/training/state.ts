/** What an unfinished run keeps on disk, in one file, so that it can go on exactly where it was. */
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../io/errors';
import { openSafetensors, readTensor, writeSafetensors } from '../io/safetensors';

const FORMAT = 'guided-captioning/training-state@1';

export interface CurvePoint {
  step: number;
  /** Nats per subtoken, since the previous point. */
  loss: number;
  devCider?: number;
}

export interface History {
  curve: CurvePoint[];
  seconds: number;
}

export interface TrainingState extends History {
  weights: Float32Array;
  optimizer: Float32Array[];
}

const statePath = (folder: string): string => join(folder, 'training-state.safetensors');

/** `run` is a fingerprint of what is being trained. */
export function saveState(
  folder: string,
  run: string,
  { weights, optimizer, ...history }: TrainingState,
): Promise<void> {
  const arrays = [weights, ...optimizer].map((values, index) => [
    index ? `optimizer.${index}` : 'weights',
    { shape: [values.length], values },
  ]);
  return writeSafetensors(statePath(folder), Object.fromEntries(arrays), {
    format: FORMAT,
    run,
    history: JSON.stringify(history),
  });
}

export function loadState(folder: string, run: string): TrainingState | undefined {
  if (!existsSync(statePath(folder))) return undefined;
  const file = openSafetensors(statePath(folder));
  if (file.metadata.format !== FORMAT || file.metadata.run !== run)
    throw new UserError(
      `${file.path} is of an unfinished run with other settings or data. Delete it, or use another folder.`,
    );
  const [weights, ...optimizer] = [...file.entries.keys()].map((name) => readTensor(file, name).values);
  return { ...(JSON.parse(file.metadata.history) as History), weights, optimizer };
}

export function removeState(folder: string): Promise<void> {
  return rm(statePath(folder), { force: true });
}
