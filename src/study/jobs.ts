/** From a row to what it trains: the model's settings, the examples, and the key under which the run is kept. */
import { readFileSync } from 'node:fs';
import { fingerprint } from '../io/fingerprint';
import { sample, seeded } from '../io/random';
import { UserError } from '../io/errors';
import { checkpointPath, loadModel, type Model, newModel, readSettings, SHIPPED_MODEL } from '../model/checkpoint';
import { type ImageInput, type ModelSettings, parseVariant, variantOf } from '../model/settings';
import { learnVocabulary, modelText } from '../text/vocabulary';
import type { TrainingSource } from '../training/batches';
import { totalSteps, type TrainingSettings } from '../training/settings';
import { dataPath } from './corpora';
import { skewed } from './guide-shares';
import type { PreparedCorpus } from './prepared';
import { modelChoiceOf, partsOf, type Row, trainingOf } from './rows';
import { noExamples } from './test-items';
import type { Workspace } from './workspace';

/** Rises when the same row would be trained differently. */
const VERSION = 1;

export interface Job {
  key: string;
  model: ModelSettings;
  training: TrainingSettings & { steps: number };
  /** For each corpus of the row: its training examples, and the source of their guides. */
  parts: { corpus: PreparedCorpus; guides: string; source: TrainingSource; fingerprint: string }[];
  /** The folder of the model that it starts from. */
  start?: string;
}

export async function jobOf(workspace: Workspace, row: Row): Promise<Job> {
  const { study } = workspace;
  const parts: Job['parts'] = [];
  const settings = trainingOf(study, row);
  for (const [name, share] of partsOf(study, row.corpus)) {
    const part = await partOf(await workspace.corpus(name), row, share);
    parts.push(settings.guideSkew ? { ...part, source: skewed(part.source, settings.guideSkew) } : part);
  }
  const variant = parseVariant(row.variant, Object.keys(study.features));
  const images = variant.images.map((input) => parts[0].corpus.features.inputs[input]);
  for (const { corpus } of parts) checkInputs(corpus, images);
  const { from, ...choice } = modelChoiceOf(study, row);
  const fresh = { ...choice, copy: choice.copy && variant.guided, guided: variant.guided, images };
  const start = from === undefined ? undefined : from === 'shipped' ? SHIPPED_MODEL : dataPath(study, from);
  const model = start ? settingsToStartFrom(start, fresh, parts[0].corpus) : fresh;
  // A mix takes as many steps as its first corpus would alone.
  const training = { ...settings, steps: totalSteps(settings, parts[0].source.length) };

  const data: unknown[] = start ? [fingerprint(readFileSync(checkpointPath(start)))] : [];
  for (const { corpus, guides, source, fingerprint } of parts)
    data.push([
      fingerprint,
      source.share,
      (await corpus.guided('dev', guides)).fingerprint,
      variant.images.map((input) => corpus.features.fileStamps[input]),
    ]);
  const sorted = (settings: object): unknown => Object.entries(settings).sort();
  return {
    key: fingerprint([VERSION, sorted(model), sorted(training), sorted(study.decoding), data]),
    model,
    training,
    parts,
    start,
  };
}

function settingsToStartFrom(folder: string, asked: ModelSettings, corpus: PreparedCorpus): ModelSettings {
  const settings = readSettings(folder);
  if (variantOf(settings) !== variantOf(asked))
    throw new UserError(
      `${folder} is a ${variantOf(settings)} model, so training cannot make it ${variantOf(asked)}. Ask for its own variant.`,
    );
  checkInputs(corpus, settings.images);
  return settings;
}

/** Throws unless the corpus has the features that a model was, or is being, trained on. */
export function checkInputs({ name, features }: PreparedCorpus, images: readonly ImageInput[]): void {
  const describe = ({ feature, shape }: ImageInput): string => `"${feature}" [${shape}]`;
  for (const input of images) {
    const [wanted, found] = [input, features.inputs[input.name]].map(describe);
    if (wanted !== found)
      throw new UserError(
        `The model takes ${input.name} as ${wanted}, but the corpus "${name}" gives ${found}. Give both corpora the same features.`,
      );
  }
}

async function partOf(corpus: PreparedCorpus, row: Row, share: number): Promise<Job['parts'][number]> {
  const guides = row.guides ?? corpus.guides;
  const examples = await corpus.guided('train', guides);
  if (examples.length === 0) throw noExamples(corpus, 'train', guides);
  const like = row.sampleLike === undefined ? undefined : await corpus.guided('train', row.sampleLike);
  if (like?.length === 0) throw noExamples(corpus, 'train', row.sampleLike as string);
  const chosen =
    like &&
    sample(
      Array.from({ length: examples.length }, (_, index) => index),
      like.length,
      seeded('sample like'),
    );
  const source: TrainingSource = {
    share,
    length: (chosen ?? examples).length,
    at(index) {
      const example = examples.at(chosen?.[index] ?? index);
      return {
        caption: modelText(example.caption),
        guides: example.guides.map(modelText),
        readFeatures: corpus.features.reader(example),
      };
    },
  };
  return { corpus, guides, source, fingerprint: `${examples.fingerprint} ${source.length}` };
}

/** The job's model before training. A new one's vocabulary is learned on the training text alone. */
export async function newModelFor(workspace: Workspace, { model, training, parts, start }: Job): Promise<Model> {
  if (start) return loadModel(start);
  function* texts(): Generator<string> {
    for (const { source } of parts)
      for (let index = 0; index < source.length; index++) {
        const { caption = '', guides = [] } = source.at(index) ?? {};
        yield* [caption, ...guides];
      }
  }
  const key = ['vocabulary', model.subtokens, parts.map(({ fingerprint }) => fingerprint)];
  return newModel(
    model,
    await workspace.once(key, async () => learnVocabulary(texts(), model.subtokens)),
    training.seed,
  );
}
