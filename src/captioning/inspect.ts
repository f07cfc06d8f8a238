/** How one caption came about: what the encoder read, where the decoder looked, and what the beam tried. */
import * as tf from '@tensorflow/tfjs';
import type { Model } from '../model/checkpoint';
import { captionLosses } from '../model/transformer';
import { tidyValues } from '../tensor/tidy';
import { END, modelText } from '../text/vocabulary';
import { stackFeatures } from '../training/batches';
import { type Decoding, describeBatch, type Request } from './describe';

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
function crossAttention(
  { settings, parameters }: Model,
  guide: number[],
  caption: number[],
  { readFeatures }: Request,
): number[][] {
  return tidyValues(() => {
    const layers: tf.Tensor[] = [];
    const watch = (block: string, weights: tf.Tensor): unknown => block.endsWith('.cross') && layers.push(weights);
    const features = stackFeatures(settings.images, [readFeatures]);
    captionLosses({ settings, weights: parameters.weights, watch }, { guides: [guide], captions: [caption], features });
    return tf.mean(tf.concat(layers), [0, 1]).arraySync() as number[][];
  });
}

export function inspect(model: Model, request: Request, options: Decoding = {}): Inspection {
  const { settings, vocabulary } = model;
  const steps: { subtokens: number[]; logProbability: number; parent: number }[][] = [];
  const [[{ text: caption, subtokens }]] = describeBatch(model, [request], options, (beams) => steps.push([...beams]));
  const guide = vocabulary.encode(modelText(request.guide));

  const attention = crossAttention(model, guide, subtokens, request);
  const starts = [...subtokens.keys()].filter((at) => at === 0 || vocabulary.endsWord(subtokens[at]));
  const words = starts.map((start, index) => {
    const rows = attention.slice(start, starts[index + 1] ?? subtokens.length);
    return {
      word: vocabulary.decode(subtokens.slice(start, start + rows.length)),
      attention: rows[0].map((_, place) => rows.reduce((sum, row) => sum + row[place], 0) / rows.length),
    };
  });
  const sequence = [
    ...settings.images.flatMap(({ name, shape: [regions] }) =>
      Array.from({ length: regions }, (_, region) => ({ input: name, label: regions > 1 ? String(region + 1) : '' })),
    ),
    ...(settings.guided ? [...guide, END] : []).map((id) => ({ input: 'T', label: vocabulary.show(id) })),
  ];
  const beams = steps.slice(1).map((step) =>
    step.map(({ subtokens: said, logProbability, parent }) => ({
      text: vocabulary.show(said[said.length - 1]),
      logProbability,
      parent,
      chosen: said.every((id, at) => id === subtokens[at]),
    })),
  );
  return { guide: request.guide, caption, sequence, words, beams };
}
