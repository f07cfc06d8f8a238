/**
 * A model on disk: one safetensors file, whose metadata holds the settings, the extractors' names and the vocabulary.
 * Of a pretrained model it holds the adapter alone, and names the base.
 */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { type Model, type ModelSettings, type Transformer, transformerOf, weightSpecs } from '../core';
import { checkArgument, is } from '../io/arguments';
import { DamagedFile, UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { packagePath } from '../io/paths';
import { type NamedArray, openSafetensors, readTensor, type Safetensors, writeSafetensors } from '../io/safetensors';
import { type AdapterSettings, createPretrained, DEFAULT_ADAPTER, inputsOf, type Pretrained } from '../pretrained';
import { ready } from '../tensor/backend';
import { type Merge, Vocabulary } from '../text/vocabulary';
import { BASES } from '../vision/smolvlm';

const FORMAT = 'guided-captioning/checkpoint@1';
const ADAPTER_FORMAT = 'guided-captioning/adapter@1';

/** The models that have names: those in a folder of `data/`, and the published ones with a prompt alone. */
const FOLDERS = new Map([
  ['shipped', 'model'],
  ['pretrained', 'adapter'],
]);
const PROMPTED = new Map([
  ['prompted', DEFAULT_ADAPTER],
  ['prompted-500m', { ...DEFAULT_ADAPTER, base: 'smolvlm-500m' }],
]);
export const MODEL_NAMES = [...FOLDERS.keys(), ...PROMPTED.keys()];

export const MODEL = is.objectWith({ weights: is.object, tokenizer: is.object, loss: is.function });

/** The folder of a model that comes with the kit, by its name; any other text stays as it is. */
export const modelFolder = (nameOrFolder: string): string =>
  FOLDERS.has(nameOrFolder) ? packagePath('data', FOLDERS.get(nameOrFolder) as string) : nameOrFolder;

export const checkpointPath = (folder: string): string => join(folder, 'model.safetensors');

/** Changes when the model does. */
export function modelFingerprint(nameOrFolder: string): string {
  const prompted = PROMPTED.get(nameOrFolder);
  return fingerprint(prompted ? adapterMetadata(prompted) : readFileSync(checkpointPath(modelFolder(nameOrFolder))));
}

function adapterMetadata({ base, ...settings }: AdapterSettings): Record<string, string> {
  const { model, revision } = BASES[base];
  return { format: ADAPTER_FORMAT, base: model, revision, settings: JSON.stringify(settings) };
}

function transformerMetadata({ settings, vocabulary }: Partial<Transformer>): Record<string, string> {
  const description = {
    settings: JSON.stringify(settings ?? null),
    merges: JSON.stringify(vocabulary?.merges ?? null),
  };
  return { format: FORMAT, ...description, check: fingerprint(description) };
}

/** Of a model of your own, this saves the weights alone, which `loadWeights` reads back. */
export async function saveModel(folder: string, model: Model): Promise<void> {
  checkArgument('saveModel', 'the folder', folder, is.string);
  checkArgument('saveModel', 'the model', model, MODEL);
  const { adapter, weights, trainedOn = [] } = model as Model & Partial<Pretrained>;
  const photos = Buffer.from(Float64Array.from(trainedOn).buffer).toString('base64');
  const arrays = Object.entries(weights).map(([name, weight]) => [
    name,
    { shape: weight.shape, values: weight.dataSync() },
  ]);
  const metadata = { ...(adapter ? adapterMetadata(adapter) : transformerMetadata(model)), photos };
  return writeSafetensors(checkpointPath(folder), Object.fromEntries(arrays), metadata);
}

function openCheckpoint(call: string, nameOrFolder: string): Safetensors {
  checkArgument(call, 'the name or folder', nameOrFolder, is.string);
  const path = checkpointPath(modelFolder(nameOrFolder));
  if (!existsSync(path))
    throw new UserError(
      `${nameOrFolder} holds no model (model.safetensors). Give a folder that train, study or saveModel made, ` +
        `or one of the names ${MODEL_NAMES.join(', ')}.`,
    );
  const file = openSafetensors(path);
  const { format, settings, merges, check } = file.metadata;
  if (format === ADAPTER_FORMAT && file.checksums) return file;
  if (format !== FORMAT)
    throw new UserError(`${path} is not a checkpoint in the format ${FORMAT} (found: ${format ?? 'none'}).`);
  if (check !== fingerprint({ settings, merges }))
    throw new DamagedFile(path, 'its settings or vocabulary are damaged');
  return file;
}

/** An adapter fits only the very weights that it was trained on, so it is refused unless its base is one of these. */
function adapterIn({ path, metadata }: Safetensors, bases = Object.keys(BASES)): AdapterSettings | undefined {
  if (metadata.format !== ADAPTER_FORMAT) return undefined;
  const [named, wanted] = [
    `${metadata.base} at revision ${metadata.revision}`,
    bases.map((name) => `${BASES[name].model} at revision ${BASES[name].revision}`),
  ];
  if (wanted.includes(named))
    return { ...(JSON.parse(metadata.settings) as AdapterSettings), base: bases[wanted.indexOf(named)] };
  throw new UserError(`${path} is an adapter for ${named}, and not for ${wanted.join(' or ') || 'this model'}.`);
}

function settingsIn({ path, metadata }: Safetensors): ModelSettings {
  const settings = JSON.parse(metadata.settings) as ModelSettings | null;
  if (!settings)
    throw new UserError(`${path} holds the weights of a model of your own. Make that model, then call loadWeights.`);
  return settings;
}

/** What a model reads, found without loading it. */
export function readSettings(nameOrFolder: string): Pick<ModelSettings, 'guided' | 'images'> {
  const prompted = PROMPTED.get(nameOrFolder);
  if (prompted) return inputsOf(prompted);
  const file = openCheckpoint('loadModel', nameOrFolder);
  const adapter = adapterIn(file);
  return adapter ? inputsOf(adapter) : settingsIn(file);
}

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

/** One of `MODEL_NAMES`, or a folder that `saveModel`, `fit`, `train` or `study` wrote. */
export function loadModel(name: 'pretrained' | 'prompted' | 'prompted-500m'): Promise<Pretrained>;
export function loadModel<Kind extends Model = Transformer>(nameOrFolder: string): Promise<Kind>;
export async function loadModel(nameOrFolder: string): Promise<Model> {
  if (PROMPTED.has(nameOrFolder)) return createPretrained(PROMPTED.get(nameOrFolder));
  const file = openCheckpoint('loadModel', nameOrFolder);
  const adapter = adapterIn(file);
  if (adapter) {
    for (const name of file.entries.keys()) readTensor(file, name); // Damage is found before the base is loaded.
    const model = await createPretrained(adapter);
    loadWeights(nameOrFolder, model);
    return model;
  }
  const [settings, merges] = [settingsIn(file), JSON.parse(file.metadata.merges) as Merge[]];
  await ready();
  const model = transformerOf(settings, new Vocabulary(merges), tensorsIn(file, weightSpecs(settings)));
  return Object.assign(model, { trainedOn: photosIn(file) });
}

/** Gives a model the weights that were saved from one like it. */
export function loadWeights(folder: string, model: Model): void {
  checkArgument('loadWeights', 'the model', model, MODEL);
  const [file, { adapter }] = [openCheckpoint('loadWeights', folder), model as Partial<Pretrained>];
  adapterIn(file, adapter ? [adapter.base] : []);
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
