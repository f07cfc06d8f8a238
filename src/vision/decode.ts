import sharp from 'sharp';
import { messageOf, UserError } from '../io/errors';
import { cellsUnder, type Box } from './boxes';

/** Above any phone's or camera's photo. */
const MAX_PIXELS = 268_000_000;
/** Crops are cut from a copy of at most this size, in which a box of a tenth of the photo still has 224 pixels. */
const MAX_CROPPED_SIDE = 2240;
const STRETCH = { fit: 'fill', kernel: 'cubic' } as const;

export interface Pixels {
  /** Upright sRGB, row by row: [height, width, 3]. */
  data: Uint8Array;
  width: number;
  height: number;
}

export type Size = Pick<Pixels, 'width' | 'height'>;

function explain(cause: string): string {
  if (/pixel limit/.test(cause)) return `larger than the limit of ${MAX_PIXELS / 1e6} megapixels. Scale it down.`;
  return `not a readable photo (${cause}). It must be a whole JPEG, PNG, WebP, GIF, TIFF or AVIF file.`;
}

/** Decodes by content, turns the photo upright, lays transparency on white, and stretches it to `size`. */
export async function decodePhoto(
  photo: Buffer,
  size: Size | ((upright: Size) => Size),
  kernel: 'cubic' | 'linear' = 'cubic',
): Promise<Pixels> {
  try {
    const image = sharp(photo, { limitInputPixels: MAX_PIXELS, autoOrient: true, failOn: 'truncated' });
    const { width, height } = typeof size === 'function' ? size((await image.metadata()).autoOrient) : size;
    const data = await image
      .flatten({ background: 'white' })
      .resize(width, height, { ...STRETCH, kernel })
      .toColourspace('srgb')
      .raw({ depth: 'uchar' })
      .toBuffer();
    return { data, width, height };
  } catch (error) {
    throw new UserError(explain(messageOf(error).split('\n')[0]));
  }
}

/** The photo as an upright JPEG for a page, without its metadata, and at most `longSide` pixels a side. */
export async function smallCopy(photo: Buffer, longSide: number): Promise<Buffer> {
  const { data, width, height } = await decodePhoto(photo, (size) => {
    const fit = (side: number): number => Math.ceil(side * Math.min(1, longSide / Math.max(size.width, size.height)));
    return { width: fit(size.width), height: fit(size.height) };
  });
  return sharp(data, { raw: { width, height, channels: 3 } })
    .jpeg({ quality: 85, chromaSubsampling: '4:4:4' })
    .toBuffer();
}

/** Each box of the upright photo, cut out and stretched to `size`. */
export async function decodeCrops(photo: Buffer, boxes: readonly Box[], size: Size): Promise<Pixels[]> {
  const whole = await decodePhoto(photo, ({ width, height }) => ({
    width: Math.min(width, MAX_CROPPED_SIDE),
    height: Math.min(height, MAX_CROPPED_SIDE),
  }));
  const crop = async (box: Box): Promise<Pixels> => {
    const [left, width] = cellsUnder(box[0], box[2], whole.width);
    const [top, height] = cellsUnder(box[1], box[3], whole.height);
    const data = await sharp(whole.data, { raw: { width: whole.width, height: whole.height, channels: 3 } })
      .extract({ left, top, width, height })
      .resize(size.width, size.height, STRETCH)
      .raw()
      .toBuffer();
    return { data, ...size };
  };
  return Promise.all(boxes.map(crop));
}
