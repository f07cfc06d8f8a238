/** TIFF's rarer pixels, which sharp opens but turns black or white: floats, signed and 32-bit integers, extra bands. */
import sharp, { type Metadata, type Sharp, type SharpOptions } from 'sharp';

const LARGEST: Partial<Record<Metadata['depth'], number>> = {
  char: 2 ** 7 - 1,
  uchar: 2 ** 8 - 1,
  short: 2 ** 15 - 1,
  ushort: 2 ** 16 - 1,
  int: 2 ** 31 - 1,
  uint: 2 ** 32 - 1,
};

/** Floats with a colour profile come from a photo editor, in linear light, which is how sharp takes them. */
export function hasRareSamples({ depth, space, channels, hasProfile }: Metadata): boolean {
  if (space === 'cmyk' || space.startsWith('lab') || (space === 'scrgb' && hasProfile)) return false;
  return channels > 4 || (depth !== 'uchar' && depth !== 'ushort');
}

/** The file does not say which value is white. It is the usual one that holds the brightest, give or take overshoot. */
function whiteOf(brightest: number, depth: Metadata['depth']): number {
  const largest = LARGEST[depth];
  const usual = largest ? [255, 65535, largest].filter((white) => white <= largest) : [1, 255, 65535];
  return usual.find((white) => brightest <= 1.5 * white) ?? brightest;
}

/** The photo, upright, at 8 bits a sample. Of more than four bands, the first three are kept. */
export async function withPlainSamples(photo: Buffer, metadata: Metadata, options: SharpOptions): Promise<Sharp> {
  const { channels } = await sharp(photo, options).stats();
  const white = whiteOf(Math.max(...channels.map(({ max }) => max)), metadata.depth);
  const black = channels.some(({ min }) => min < -white / 4) ? -white : 0;
  const gain = 255 / (white - black);
  const { data, info } = await sharp(photo, options)
    .pipelineColourspace(metadata.space)
    .linear(
      channels.map(() => gain),
      channels.map(() => 0.5 - black * gain),
    )
    .toColourspace(metadata.space)
    .raw({ depth: 'uchar' })
    .toBuffer({ resolveWithObject: true });
  const { width, height } = info;
  const bands = data.length / (width * height);
  const [kept, count] = bands > 4 ? [data.filter((_, at) => at % bands < 3), 3] : [data, bands];
  return sharp(kept, { raw: { width, height, channels: count as Metadata['channels'] } });
}
