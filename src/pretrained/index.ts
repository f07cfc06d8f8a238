/** A pretrained captioner as a `Model`. Its `weights` are those of its adapter alone. */
import * as tf from '@tensorflow/tfjs';
import { type Batch, defineModel, guideProgress, type ImageInput, type Model, sumOverCaption } from '../core';
import { checkOptions, is } from '../io/arguments';
import { readPinnedJson } from '../io/pinned';
import { seeded } from '../io/random';
import { project } from '../tensor/frozen';
import { logSoftmax, lookUp } from '../tensor/ops';
import type { Weights } from '../vision/pretrained';
import { identityOf } from '../vision/registry';
import { BASES, fileOf, loadPart, memoryLimit, openBase } from '../vision/smolvlm';
import { copyWeights, type Progress, waitsForGuide, withBonuses } from './copying';
import { decoderOf } from './decoding';
import { llamaOf } from './llama';
import { Openings } from './openings';
import { checkPrompt, promptOf, type TokenizerFile } from './prompt';
import { inOrder, knownIn, statesAt, upTo } from './reading';
import { tunedSearch } from './search';

export interface AdapterSettings {
  /** `smolvlm-256m` or `smolvlm-500m`. */
  base: string;
  /** What stands in square brackets is left out when there is no guide. */
  prompt: string;
  rank: number;
  /** How many of the decoder's layers are adapted, from the top. */
  layers: number;
}

export interface Pretrained extends Model {
  adapter: AdapterSettings;
}

export const DEFAULT_ADAPTER: AdapterSettings = {
  base: 'smolvlm-256m',
  prompt: 'Describe this photo in one short sentence[ that has the word "{guide}"].',
  rank: 8,
  layers: 16,
};

const ADAPTED = ['self_attn.q_proj', 'self_attn.v_proj', 'self_attn.o_proj', 'mlp.down_proj'];
/** For photos' openings, of 3.4 MB each. Training comes back to a photo; captioning only to the last few. */
const KEPT_BYTES = { training: memoryLimit() / 6, decoding: 50e6 };

export function inputsOf({ base }: AdapterSettings): { guided: boolean; images: ImageInput[] } {
  return { guided: true, images: [{ name: 'G', ...identityOf(base) }] };
}

/** B starts at 0, so a new adapter changes nothing. */
function newAdapter(weights: Weights, top: number, { rank, layers }: AdapterSettings, seed: number): Model['weights'] {
  const adapter = copyWeights(weights['norm.weight'].size);
  for (let layer = Math.max(0, top - layers); layer < top; layer++)
    for (const name of ADAPTED.map((part) => `layers.${layer}.${part}`)) {
      const [[outputs, inputs], random] = [weights[`${name}.weight`].shape, seeded(seed, name)];
      const values = new Float32Array(rank * inputs).map(() => (2 * random() - 1) / Math.sqrt(inputs));
      adapter[`${name}.lora_A`] = tf.tidy(() => tf.variable(tf.tensor(values, [rank, inputs])));
      adapter[`${name}.lora_B`] = tf.tidy(() => tf.variable(tf.zeros([outputs, rank])));
    }
  return adapter;
}

/** The published model with a prompt, and a new adapter for `fit` to train. */
export async function createPretrained(
  options: Partial<AdapterSettings> & { seed?: number } = {},
): Promise<Pretrained> {
  const rules = { base: is.oneOf(Object.keys(BASES)), prompt: is.string, rank: is.count, layers: is.count };
  checkOptions('createPretrained', options, { ...rules, seed: is.number });
  const { seed = 1, ...given } = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const settings = { ...DEFAULT_ADAPTER, ...given };
  checkPrompt(settings.prompt);
  const base = BASES[settings.base];
  const { text_config: sizes } = await openBase(base);
  const file = (await readPinnedJson(fileOf(base, 'tokenizer.json'))) as TokenizerFile;
  const [tokenizer, prompt] = await promptOf(file, settings.prompt);
  const { weight: output } = await loadPart(base, 'lm_head.');
  const weights = await loadPart(base, 'model.text_model.');
  const adapter = newAdapter(weights, sizes.num_hidden_layers, settings, seed as number);
  const llama = llamaOf(sizes, weights, adapter);
  const openings = new Openings(llama, prompt.opening);

  const unpadded = (ids: tf.Tensor, mask: tf.Tensor): number[][] => {
    const real = mask.arraySync() as number[][];
    return (ids.arraySync() as number[][]).map((row, example) => row.filter((_, place) => real[example][place]));
  };
  const guidesOf = ({ guides, guideMask }: Batch): number[][] =>
    unpadded(guides, guideMask).map((ids) => ids.slice(0, -1));

  const logitsOf = (states: tf.Tensor, progress: Progress): tf.Tensor =>
    withBonuses(adapter, tokenizer.end, [states, project(states, output)], progress);

  /** [example × position, subtoken]. The prompt's last subtoken stands in for the start mark. */
  function logits(batch: Batch): tf.Tensor {
    const [past, prompts] = [openings.of(batch.features.G, KEPT_BYTES.training), guidesOf(batch).map(prompt.rest)];
    const texts = unpadded(batch.subtokens, batch.mask).map((ids, row) => [...prompts[row], ...ids.slice(1)]);
    const places = upTo(batch.subtokens.shape[1] as number);
    const wanted = texts.map(({ length }, row) => places.map((at) => Math.min(prompts[row].length + at, length) - 1));
    const learner = { ...llama, learning: { dropout: batch.dropout } };
    return logitsOf(statesAt(learner, { tokens: inOrder(texts, knownIn(past)), wanted }, past), batch);
  }

  /** The labels are looked up: with 49,280 subtokens, one-hot rows would cost as much as several layers. */
  function loss(batch: Batch): tf.Tensor {
    const all = tf.reshape(logSoftmax(logits(batch)), [-1]);
    const places = Int32Array.from(batch.labels.dataSync(), (label, row) => row * output.shape[0] + label);
    return tf.neg(sumOverCaption(lookUp(all, tf.tensor1d(places)), batch));
  }

  const model = defineModel({
    tokenizer,
    weights: adapter,
    ...inputsOf(settings),
    eager: true,
    loss: (batch) => tf.tidy(() => loss(batch)),
    logits: (batch) => tf.tidy(() => tf.reshape(logits(batch), [...batch.labels.shape, -1])),
    decoder(batch) {
      const [past, guides] = [tf.tidy(() => openings.of(batch.features.G, KEPT_BYTES.decoding)), guidesOf(batch)];
      return decoderOf(llama, past, guides.map(prompt.rest), (states, beams) => {
        const last = beams.map(({ example, subtokens }) =>
          guideProgress(tokenizer, guides[example], subtokens).at(-1)!,
        );
        const [guideStage, guideNext] = tf.unstack(tf.tensor2d(last, undefined, 'int32'), 1);
        return logitsOf(states, { guideStage, guideNext });
      });
    },
    search: (usual) => (waitsForGuide(adapter) ? tunedSearch(tokenizer, usual) : usual),
    dispose: () => (openings.dispose(), llama.tracedBlock.dispose(), tf.dispose([weights, output, adapter])),
  });
  return Object.assign(model, { adapter: settings });
}
