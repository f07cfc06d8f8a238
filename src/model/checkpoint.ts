/** A model on disk: one safetensors file, whose metadata holds the settings, the extractors' names and the vocabulary. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { packagePath } from '../io/paths';
import { type NamedArray, openSafetensors, readTensor, writeSafetensors } from '../io/safetensors';
import { Parameters } from '../tensor/parameters';
import { type Merge, Vocabulary } from '../text/vocabulary';
import type { ModelSettings } from './settings';
import { initialWeights, weightSpecs } from './weights';

const FORMAT = 'guided-captioning/checkpoint@1';

export interface Model {
  settings: ModelSettings;
  vocabulary: Vocabulary;
  parameters: Parameters;
}

/** The folder of the model that comes with the kit. */
export const SHIPPED_MODEL = packagePath('data', 'model');

export const checkpointPath = (folder: string): string => join(folder, 'model.safetensors');

export function newModel(settings: Omit<ModelSettings, 'subtokens'>, vocabulary: Vocabulary, seed: number): Model {
  const sized = { ...settings, subtokens: vocabulary.size };
  return { settings: sized, vocabulary, parameters: new Parameters(initialWeights(sized, seed)) };
}

export function saveModel(folder: string, { settings, vocabulary, parameters }: Model): Promise<void> {
  const description = { settings: JSON.stringify(settings), merges: JSON.stringify(vocabulary.merges) };
  const metadata = { format: FORMAT, ...description, check: fingerprint(description) };
  return writeSafetensors(checkpointPath(folder), parameters.arrays(), metadata);
}

function openCheckpoint(folder: string): ReturnType<typeof openSafetensors> {
  const path = checkpointPath(folder);
  if (!existsSync(path))
    throw new UserError(`${folder} holds no model (model.safetensors). Give a folder that train or study made.`);
  const file = openSafetensors(path);
  const { format, settings: settingsText, merges, check } = file.metadata;
  if (format !== FORMAT)
    throw new UserError(`${path} is not a checkpoint in the format ${FORMAT} (found: ${format ?? 'none'}).`);
  if (check !== fingerprint({ settings: settingsText, merges }))
    throw new UserError(`${path}: its settings or vocabulary are damaged. Copy or train the model again.`);
  return file;
}

export function readSettings(folder: string): ModelSettings {
  return JSON.parse(openCheckpoint(folder).metadata.settings) as ModelSettings;
}

export function loadModel(folder: string): Model {
  const [file, settings] = [openCheckpoint(folder), readSettings(folder)];
  const {
    path,
    metadata: { merges },
  } = file;
  const arrays: Record<string, NamedArray> = {};
  for (const [name, { shape }] of Object.entries(weightSpecs(settings))) {
    arrays[name] = readTensor(file, name);
    if (String(arrays[name].shape) !== String(shape))
      throw new UserError(`${path}: "${name}" is [${arrays[name].shape}], but the model's settings need [${shape}].`);
  }
  return { settings, vocabulary: new Vocabulary(JSON.parse(merges) as Merge[]), parameters: new Parameters(arrays) };
}
