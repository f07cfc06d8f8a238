/** How one caption came about: what the encoder read, where the decoder looked, and what the beam tried. */
import * as tf from '@tensorflow/tfjs';
import {
  batches,
  type Beam,
  bestCaptions,
  type Examples,
  type GenerateOptions,
  type Model,
  type Transformer,
  withCaptions,
} from '../core';
import { tidyValues } from '../tensor/tidy';
import { showSubtoken } from '../text/vocabulary';
/** One place in the encoder's input sequence. */
export interface EncoderPlace {
  /** G, R_GR, R_FRCNN or T. */
  input: string;
  /** The region's number within its input, or the guide's subtoken as text. */
  label: string;
  /** A region's left, top, right and bottom, as shares of the photo, where they are known. */
  box?: readonly number[];
}

export interface BeamNode {
  /** The subtoken that this beam added. */
  text: string;
  logProbability: number;
  /** Its place in the step before. */
  parent: number;
  /** Whether the caption that won passes through it. */
  chosen: boolean;
}

export interface Inspection {
  guide: string;
  caption: string;
  sequence: EncoderPlace[];
  /** For each word, the share of the decoder's attention that went to each place: the mean over layers and heads. */
  words: { word: string; attention: number[] }[];
  /** The beams that were kept after each step. */
  beams: BeamNode[][];
}

/** [position, place] */
function crossAttention(model: Transformer, one: Examples, subtokens: number[]): number[][] {
  return tidyValues(() => {
    const batch = withCaptions(model, batches(model, one, { batchSize: 1 }).next().value, [{ example: 0, subtokens }]);
    const layers = Object.entries(model.activations(batch)).filter(([name]) => name.endsWith('.cross.attention'));
    return tf.mean(tf.concat(layers.map(([, weights]) => weights)), [0, 1]).arraySync() as number[][];
  });
}

function encoderSequence({ tokenizer, images, guided }: Transformer, guide: string): EncoderPlace[] {
  return [
    ...images.flatMap(({ name, shape: [regions] }) =>
      Array.from({ length: regions }, (_, region) => ({ input: name, label: regions > 1 ? String(region + 1) : '' })),
    ),
    ...(guided ? [...tokenizer.encode(guide), tokenizer.end] : []).map((id) => ({
      input: 'T',
      label: showSubtoken(tokenizer, id),
    })),
  ];
}

/** Of the split's first example. A model without an encoder has no `sequence`, and so no attention to it. */
export async function inspect(
  model: Model | Transformer,
  split: Examples,
  options: GenerateOptions = {},
): Promise<Inspection> {
  const [{ tokenizer }, one] = [model, split.slice(0, 1)];
  const steps: (readonly Beam[])[] = [];
  const [[{ text: caption, subtokens }]] = await bestCaptions(model, one, {
    ...options,
    onStep: (beams) => steps.push(beams),
  });
  const { guide } = one.at(0);
  const [sequence, attention] =
    'activations' in model ? [encoderSequence(model, guide), crossAttention(model, one, subtokens)] : [[], []];
  const starts = [...subtokens.keys()].filter((at) => at === 0 || /^[ ,]/.test(tokenizer.pieces[subtokens[at]]));
  const words = starts.map((start, index) => {
    const end = starts[index + 1] ?? subtokens.length;
    const rows = attention.slice(start, end);
    return {
      word: tokenizer.decode(subtokens.slice(start, end)),
      attention: sequence.map((_, place) => rows.reduce((sum, row) => sum + row[place], 0) / rows.length),
    };
  });
  const beams = steps.slice(1).map((step) =>
    step.map(({ subtokens: said, logProbability, parent }) => ({
      text: showSubtoken(tokenizer, said[said.length - 1]),
      logProbability,
      parent,
      chosen: said.every((id, at) => id === subtokens[at]),
    })),
  );
  return { guide, caption, sequence, words, beams };
}
