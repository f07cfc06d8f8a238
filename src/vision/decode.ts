import sharp from 'sharp';
import { checkArgument, is, rule } from '../io/arguments';
import { messageOf, UserError } from '../io/errors';
import { cellsUnder, type Box } from './boxes';
import { hasRareSamples, withPlainSamples } from './decode-samples';

/** Above any phone's or camera's photo. */
const MAX_PIXELS = 268_000_000;
/** Crops are cut from a copy of at most this size, in which a box of a tenth of the photo still has 224 pixels. */
const MAX_CROPPED_SIDE = 2240;
const OPENING = { limitInputPixels: MAX_PIXELS, autoOrient: true, failOn: 'truncated' } as const;
const STRETCH = { fit: 'fill', kernel: 'cubic' } as const;

export interface Pixels {
  /** Upright sRGB, row by row: [height, width, 3]. */
  data: Uint8Array;
  width: number;
  height: number;
}

export type Size = Pick<Pixels, 'width' | 'height'>;

const BYTES = rule(
  "a photo file's bytes or its path",
  (photo) => ArrayBuffer.isView(photo) || typeof photo === 'string',
);
const SIZE = is.objectWith({ width: is.count, height: is.count });

/** Formats that sharp cannot decode, by their first bytes in Latin-1. */
const UNSUPPORTED: Record<string, RegExp> = {
  HEIC: /^.{4}ftyp(he[ivm][cxms]|m[is]f1(?!.*avi[fs]))/s,
  BMP: /^BM.{4}\0{4}/s,
  'JPEG 2000': /^(.{4}jP {2}|\xffO\xffQ)/s,
  'JPEG XL': /^(.{4}JXL |\xff\n)/s,
  'camera raw': /^(.{4}ftypcrx|FUJIFILM|IIR[OS]|IIU\0)/s,
  video: /^.{4}ftyp(qt|isom|mp4|M4V)/s,
  Photoshop: /^8BPS/,
  PDF: /^%PDF/,
  Netpbm: /^P[1-7]\s/,
  OpenEXR: /^v\/1/,
};

function explain(photo: Buffer, cause: string): string {
  const start = Buffer.from(photo.slice(0, 32)).toString('latin1');
  const format = /tiff2vips: (samples|unsupported)/.test(cause)
    ? 'TIFF with this kind of pixel'
    : Object.keys(UNSUPPORTED).find((name) => UNSUPPORTED[name].test(start));
  if (format) return `its format (${format}) cannot be opened. Convert it to JPEG or PNG.`;
  if (/pixel limit/.test(cause)) return `larger than the limit of ${MAX_PIXELS / 1e6} megapixels. Scale it down.`;
  return `not a readable photo (${cause}). It must be a whole JPEG, PNG, WebP, GIF, TIFF or AVIF file.`;
}

/** Decodes by content, turns the photo upright, lays transparency on white, and stretches it to `size`. */
export async function decodePhoto(
  photo: Buffer,
  size: Size | ((upright: Size) => Size),
  kernel: 'cubic' | 'linear' | 'lanczos3' = 'cubic',
): Promise<Pixels> {
  checkArgument('decodePhoto', 'the photo', photo, BYTES);
  if (typeof size !== 'function') checkArgument('decodePhoto', 'size', size, SIZE);
  checkArgument('decodePhoto', 'the kernel', kernel, is.oneOf(Object.keys(sharp.kernel)));
  try {
    const opened = sharp(photo, OPENING);
    const metadata = await opened.metadata();
    const image = hasRareSamples(metadata) ? await withPlainSamples(photo, metadata, OPENING) : opened;
    const { width, height } = typeof size === 'function' ? size(metadata.autoOrient) : size;
    const data = await image
      .flatten({ background: 'white' })
      .resize(width, height, { ...STRETCH, kernel })
      .toColourspace('srgb')
      .raw({ depth: 'uchar' })
      .toBuffer();
    return { data, width, height };
  } catch (error) {
    throw new UserError(explain(photo, messageOf(error).split('\n')[0]));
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
