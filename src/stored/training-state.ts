/** `fit` with a folder: it gets the best checkpoint, and the state from which a later call goes on exactly as this one would. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import * as core from '../core';
import type { Examples, FitOptions, History, Keeper, Mix, Model, RunState, Transformer } from '../core';
import { checkArgument, checkOptions, is } from '../io/arguments';
import { UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { openSafetensors, readTensor, writeSafetensors } from '../io/safetensors';
import type { Pretrained } from '../pretrained';
import { loadWeights, MODEL, saveModel } from './checkpoint';

const FORMAT = 'guided-captioning/training-state@1';
const SAVE_EVERY_SECONDS = 120;
/** A run is told from others by this many of its examples. */
const EXAMPLES_COMPARED = 1000;

export const statePath = (folder: string): string => join(folder, 'training-state.safetensors');

/** Fingerprints of what is being trained: as it is written now, and as release 1 wrote it. */
function runNames(model: Model, split: Examples | Mix, options: FitOptions): string[] {
  const { adapter, settings = adapter, vocabulary, weights } = model as Model & Partial<Transformer & Pretrained>;
  const parts = core.partsOf('fit', split);
  const training = core.trainingSettings(options, parts[0].examples.length);
  const sizes = parts.map(({ examples, share }) => [examples.length, share]);
  const data = [...parts, ...(options.dev ? core.partsOf('fit', options.dev) : [])].map(({ examples }) =>
    Array.from(examples.sample(EXAMPLES_COMPARED), ({ image, guide, caption }) => [image, guide, caption]),
  );
  const shapes = Object.entries(weights).map(([name, { shape, trainable }]) => [name, shape, trainable]);
  const methods = [`${options.objective}`, `${options.freeze}`, options.decoding];
  const earlier = {
    optimizer: 0,
    rate: 0,
    warmupSteps: 0,
    decay: 0,
    decaySteps: 0,
    weightDecay: 0,
    clip: 0,
    dropout: 0,
  };
  const { seed, steps, ...rest } = { ...earlier, ...training, precision: undefined, regionDropout: undefined };
  return [
    fingerprint([settings, vocabulary?.merges, Object.entries(training).sort(), sizes, data, shapes, methods]),
    fingerprint([settings, vocabulary?.merges, { ...rest, guideSkew: 0, seed, steps }, sizes]),
  ];
}

/** The tensors' values end to end. */
function joined(tensors: tf.Tensor[]): { shape: number[]; values: Float32Array } {
  const values = new Float32Array(tensors.reduce((sum, { size }) => sum + size, 0));
  tensors.reduce((offset, tensor) => (values.set(tensor.dataSync(), offset), offset + tensor.size), 0);
  return { shape: [values.length], values };
}

function parted(values: Float32Array, like: tf.Tensor[]): tf.Tensor[] {
  let offset = 0;
  return like.map(({ shape, size }) => tf.tensor(values.slice(offset, (offset += size)), shape));
}

function folderKeeper(folder: string, model: Model, runs: string[]): Keeper {
  const [path, weights] = [statePath(folder), Object.values(model.weights)];
  let savedAt: number | undefined;
  return {
    place: folder,
    keepBest: () => saveModel(folder, model),
    restoreBest: () => loadWeights(folder, model),
    resume(fresh) {
      if (!existsSync(path)) return fresh;
      const file = openSafetensors(path);
      if (file.metadata.format !== FORMAT || !runs.includes(file.metadata.run))
        throw new UserError(`${path} is of a run with other settings or data. Delete it, or use another folder.`);
      const [values, ...moments] = [...file.entries.keys()].map((name) => readTensor(file, name).values);
      tf.tidy(() => parted(values, weights).forEach((saved, place) => weights[place].assign(saved)));
      const byKind = moments.map((all) =>
        parted(
          all,
          fresh.moments.map(([first]) => first),
        ),
      );
      tf.dispose(fresh.moments);
      const history = JSON.parse(file.metadata.history) as Partial<RunState>;
      return { ...fresh, ...history, moments: fresh.moments.map((_, place) => byKind.map((kind) => kind[place])) };
    },
    async save({ moments, ...history }, due) {
      if (!due && history.seconds - (savedAt ??= history.seconds) < SAVE_EVERY_SECONDS) return;
      savedAt = history.seconds;
      const kinds = moments[0].map((_, kind) => [`optimizer.${kind + 1}`, joined(moments.map((own) => own[kind]))]);
      const metadata = { format: FORMAT, run: runs[0], history: JSON.stringify(history) };
      await writeSafetensors(path, { weights: joined(weights), ...Object.fromEntries(kinds) }, metadata);
    },
  };
}

/** Trains the model in place. Without `folder` it writes nothing. */
export async function fit(
  model: Model,
  split: Examples | Mix,
  options: FitOptions & { folder?: string } = {},
): Promise<History> {
  checkArgument('fit', 'the model', model, MODEL);
  checkOptions('fit', options, { ...core.FIT_RULES, folder: is.string });
  const { folder, ...rest } = options;
  return core.fit(model, split, rest, folder ? folderKeeper(folder, model, runNames(model, split, rest)) : undefined);
}
