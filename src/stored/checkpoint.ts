/** A model on disk: one safetensors file, whose metadata holds the settings, the extractors' names and the vocabulary. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { type Model, type ModelSettings, type Transformer, transformerOf, weightSpecs } from '../core';
import { checkArgument, is } from '../io/arguments';
import { DamagedFile, UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { packagePath } from '../io/paths';
import { type NamedArray, openSafetensors, readTensor, type Safetensors, writeSafetensors } from '../io/safetensors';
import { ready } from '../tensor/backend';
import { type Merge, Vocabulary } from '../text/vocabulary';

const FORMAT = 'guided-captioning/checkpoint@1';

export const MODEL = is.objectWith({ weights: is.object, tokenizer: is.object, loss: is.function });

/** The folder of a model that comes with the kit, by its name; any other text is a folder already. */
export const modelFolder = (nameOrFolder: string): string =>
  nameOrFolder === 'shipped' ? packagePath('data', 'model') : nameOrFolder;

export const checkpointPath = (folder: string): string => join(folder, 'model.safetensors');

/** Of a model of your own, this saves the weights alone, which `loadWeights` reads back. */
export async function saveModel(folder: string, model: Model): Promise<void> {
  checkArgument('saveModel', 'the folder', folder, is.string);
  checkArgument('saveModel', 'the model', model, MODEL);
  const { settings = null, vocabulary, weights, trainedOn = [] } = model as Model & Partial<Transformer>;
  const description = { settings: JSON.stringify(settings), merges: JSON.stringify(vocabulary?.merges ?? null) };
  const photos = Buffer.from(Float64Array.from(trainedOn).buffer).toString('base64');
  const arrays = Object.entries(weights).map(([name, weight]) => [
    name,
    { shape: weight.shape, values: weight.dataSync() },
  ]);
  const metadata = { format: FORMAT, ...description, check: fingerprint(description), photos };
  return writeSafetensors(checkpointPath(folder), Object.fromEntries(arrays), metadata);
}

function openCheckpoint(call: string, nameOrFolder: string): Safetensors {
  checkArgument(call, 'the name or folder', nameOrFolder, is.string);
  const path = checkpointPath(modelFolder(nameOrFolder));
  if (!existsSync(path))
    throw new UserError(
      `${nameOrFolder} holds no model (model.safetensors). Give a folder that train, study or saveModel made.`,
    );
  const file = openSafetensors(path);
  const { format, settings, merges, check } = file.metadata;
  if (format !== FORMAT)
    throw new UserError(`${path} is not a checkpoint in the format ${FORMAT} (found: ${format ?? 'none'}).`);
  if (check !== fingerprint({ settings, merges }))
    throw new DamagedFile(path, 'its settings or vocabulary are damaged');
  return file;
}

function settingsIn({ path, metadata }: Safetensors): ModelSettings {
  const settings = JSON.parse(metadata.settings) as ModelSettings | null;
  if (!settings)
    throw new UserError(`${path} holds the weights of a model of your own. Make that model, then call loadWeights.`);
  return settings;
}

export const readSettings = (nameOrFolder: string): ModelSettings =>
  settingsIn(openCheckpoint('loadModel', nameOrFolder));

/** All are read and checked before any becomes a tensor. */
function tensorsIn(file: Safetensors, wanted: Record<string, { shape: number[] }>): Record<string, tf.Tensor> {
  const arrays = Object.entries(wanted).map(([name, { shape }]): [string, NamedArray] => {
    const array = readTensor(file, name);
    if (`${array.shape}` === `${shape}`) return [name, array];
    throw new UserError(`${file.path}: "${name}" is [${array.shape}], but the model needs [${shape}].`);
  });
  return Object.fromEntries(arrays.map(([name, { values, shape }]) => [name, tf.tensor(values, [...shape])]));
}

const photosIn = ({ metadata }: Safetensors): ArrayLike<number> =>
  new Float64Array(Uint8Array.from(Buffer.from(metadata.photos ?? '', 'base64')).buffer);

/** `shipped`, or a folder that `saveModel`, `fit`, `train` or `study` wrote. */
export async function loadModel(nameOrFolder: string): Promise<Transformer> {
  const file = openCheckpoint('loadModel', nameOrFolder);
  const [settings, merges] = [settingsIn(file), JSON.parse(file.metadata.merges) as Merge[]];
  await ready();
  const model = transformerOf(settings, new Vocabulary(merges), tensorsIn(file, weightSpecs(settings)));
  return Object.assign(model, { trainedOn: photosIn(file) });
}

/** Gives a model the weights that were saved from one like it. */
export function loadWeights(folder: string, model: Model): void {
  checkArgument('loadWeights', 'the model', model, MODEL);
  const file = openCheckpoint('loadWeights', folder);
  tf.tidy(() =>
    Object.entries(tensorsIn(file, model.weights)).forEach(([name, values]) => model.weights[name].assign(values)),
  );
  model.trainedOn = photosIn(file);
}

/** What is wrong with the folder's checkpoint, if anything is. */
export function checkpointFault(folder: string, { mayBeAbsent = false } = {}): string | undefined {
  if (!existsSync(checkpointPath(folder))) return mayBeAbsent ? undefined : `${checkpointPath(folder)} is missing`;
  try {
    const file = openCheckpoint('loadModel', folder);
    for (const name of file.entries.keys()) readTensor(file, name);
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    return `${error.path}: ${error.fault}`;
  }
}
