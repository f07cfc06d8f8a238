/** The paper's Transformer as a `Model`. */
import * as tf from '@tensorflow/tfjs';
import { checkOptions, is } from '../io/arguments';
import { UserError } from '../io/errors';
import { ready } from '../tensor/backend';
import { pure } from '../tensor/trace';
import { learnVocabulary, modelText, tokenizerOf, type Vocabulary } from '../text/vocabulary';
import type { Batch } from './batch';
import { decoding } from './decoding';
import { checkInputs, type Examples, type Mix, partsOf } from './examples';
import type { Model } from './model';
import { type ModelSettings, parseVariant, type Size, SIZES, variantOf } from './settings';
import { captionLogits, captionLosses } from './transformer';
import { initialWeights } from './weights';

export interface Transformer extends Model {
  settings: ModelSettings;
  vocabulary: Vocabulary;
  /** Each input's embedding, each block's output and each attention's weights, by name and in order. */
  activations(batch: Batch): Record<string, tf.Tensor>;
}

export interface ModelOptions extends Partial<Size> {
  /** `small` by default. The other sizes given here replace its own. */
  size?: keyof typeof SIZES;
  /** The encoder's inputs, joined by "+": T+G by default. */
  variant?: string;
  /** Adds the copy mechanism, so that the model can say a guide that it never saw. */
  copy?: boolean;
  seed?: number;
  /** A trained model whose size, vocabulary and weights the new one starts with. The variant may add inputs to it. */
  from?: Transformer;
}

const SIZE_RULES = {
  layers: is.count,
  width: is.count,
  feedForward: is.count,
  heads: is.count,
  featureLayers: is.count,
  subtokens: is.count,
};
const RULES = {
  size: is.oneOf(Object.keys(SIZES)),
  variant: is.string,
  copy: is.boolean,
  seed: is.number,
  from: is.object,
};

/** Takes over `values`, which are the weights. */
export function transformerOf(
  settings: ModelSettings,
  vocabulary: Vocabulary,
  values: Record<string, tf.Tensor>,
): Transformer {
  const weights = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, tf.variable(value)]));
  tf.dispose(values);
  const [network, tokenizer] = [{ settings, weights }, tokenizerOf(vocabulary)];
  const { decoder, dispose } = decoding(network, tokenizer);
  const { images, guided, copy } = settings;
  return {
    ...{ settings, vocabulary, tokenizer, weights, images, guided, copy, decoder, overlaps: true },
    loss: pure((batch: Batch) => tf.tidy(() => captionLosses({ ...network, dropout: batch.dropout }, batch))),
    logits: (batch) => tf.tidy(() => captionLogits({ ...network, dropout: batch.dropout }, batch)),
    activations: (batch) =>
      tf.tidy(() => {
        const seen: Record<string, tf.Tensor> = {};
        captionLosses({ ...network, watch: (name, x) => (seen[name] = x) }, batch);
        return seen;
      }),
    dispose: () => (dispose(), tf.dispose(weights)),
  };
}

function* textsOf(parts: Mix['parts']): Generator<string> {
  for (const { examples } of parts)
    for (const { caption, guide = '', guides = [guide] } of examples) yield* [caption, ...guides].map(modelText);
}

/** A model for a dataset's features, with subtokens that are learned on its training text (section 4). */
export async function createModel(
  data: { train: Examples | Mix } | Examples | Mix,
  options: ModelOptions = {},
): Promise<Transformer> {
  checkOptions('createModel', options, { ...RULES, ...SIZE_RULES });
  const { size = 'small', from, variant = from ? variantOf(from) : 'T+G', copy = false, seed = 1, ...rest } = options;
  const parts = partsOf('createModel', (data as { train?: Examples })?.train ?? (data as Examples));
  const known = [...(from?.images ?? []), ...parts[0].examples.photos.inputs];
  const { guided, images: names } = parseVariant(variant, [...new Set(known.map(({ name }) => name))]);
  const images = names.map((name) => known.find((input) => input.name === name)!);
  for (const { examples } of parts) checkInputs(images, examples.photos);
  const given = Object.entries(rest).filter(([, value]) => value !== undefined);
  if (from && (options.size || options.copy !== undefined || given.length > 0))
    throw new UserError('With `from`, the size and the copy mechanism are those of that model.');
  if (from && ((from.guided && !guided) || from.images.some((input) => !images.includes(input))))
    throw new UserError(
      `The model is ${variantOf(from)}, so training cannot make it ${variant}. A variant may only add inputs.`,
    );

  const sized = from?.settings ?? { ...SIZES[size], ...Object.fromEntries(given), copy: copy && guided };
  if (sized.width % sized.heads !== 0)
    throw new UserError(`The model's width, ${sized.width}, is no multiple of its heads, ${sized.heads}.`);
  const vocabulary = from?.vocabulary ?? learnVocabulary(textsOf(parts), sized.subtokens);
  const settings = { ...sized, subtokens: vocabulary.size, guided, images };
  await ready();
  const model = transformerOf(settings, vocabulary, initialWeights(settings, seed));
  for (const [name, weight] of Object.entries(from?.weights ?? {})) model.weights[name].assign(weight);
  return Object.assign(model, { trainedOn: from?.trainedOn });
}
