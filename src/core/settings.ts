/** What decides a Transformer: its size, and its variant. */
import { UserError } from '../io/errors';
import type { ImageInput } from './examples';

export const GUIDE = 'T';

export interface Size {
  /** In the encoder, and again in the decoder. */
  layers: number;
  width: number;
  feedForward: number;
  heads: number;
  /** Depth of the fully-connected network of each image feature. */
  featureLayers: number;
  subtokens: number;
}

export interface ModelSettings extends Size {
  /** In encoder order. The guide follows them, if `guided`. */
  images: ImageInput[];
  guided: boolean;
  /** The copy mechanism, which the paper does not have. */
  copy: boolean;
}

/** The paper gives layers, heads and subtokens; its widths and `featureLayers` are those that fit its parameter counts. */
export const SIZES = {
  paper: { layers: 6, width: 512, feedForward: 2048, heads: 8, featureLayers: 2, subtokens: 4000 },
  small: { layers: 2, width: 128, feedForward: 512, heads: 4, featureLayers: 1, subtokens: 4000 },
  tiny: { layers: 1, width: 64, feedForward: 128, heads: 4, featureLayers: 1, subtokens: 1000 },
} satisfies Record<string, Size>;

/** The inputs that a variant such as "T+G+R_GR" names, with the image inputs in the order of `known`. */
export function parseVariant(variant: string, known: readonly string[]): { guided: boolean; images: string[] } {
  const names = variant.split('+').map((name) => name.trim());
  const unknown = names.find((name) => name !== GUIDE && !known.includes(name));
  if (unknown !== undefined)
    throw new UserError(
      `The variant "${variant}" names "${unknown}"; its inputs can be ${[GUIDE, ...known].join(', ')}, joined by "+".`,
    );
  return { guided: names.includes(GUIDE), images: known.filter((name) => names.includes(name)) };
}

export function variantOf({ guided, images }: { guided: boolean; images: readonly { name: string }[] }): string {
  return [...(guided ? [GUIDE] : []), ...images.map(({ name }) => name)].join('+');
}
