import sharp from 'sharp';
import { messageOf, UserError } from '../io/errors';

/** Above any phone's or camera's photo. */
const MAX_PIXELS = 268_000_000;

export interface Pixels {
  /** Upright sRGB, row by row: [height, width, 3]. */
  data: Uint8Array;
  width: number;
  height: number;
}

export type Size = Pick<Pixels, 'width' | 'height'>;

/** Decodes by content, turns the photo upright, lays transparency on white, and stretches it to `size`. */
export async function decodePhoto(photo: Buffer, size: Size | ((upright: Size) => Size)): Promise<Pixels> {
  try {
    const image = sharp(photo, { limitInputPixels: MAX_PIXELS, autoOrient: true, failOn: 'truncated' });
    const { width, height } = typeof size === 'function' ? size((await image.metadata()).autoOrient) : size;
    const data = await image
      .flatten({ background: 'white' })
      .resize(width, height, { fit: 'fill', kernel: 'cubic' })
      .toColourspace('srgb')
      .raw({ depth: 'uchar' })
      .toBuffer();
    return { data, width, height };
  } catch (error) {
    throw new UserError(`not a readable photo (${messageOf(error).split('\n')[0]})`);
  }
}
