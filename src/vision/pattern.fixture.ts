import sharp from 'sharp';
import type { Pixels } from './decode';

/** A disc over stripes and gradients. */
export function pattern(width: number, height: number): Pixels {
  const data = Uint8Array.from({ length: height * width * 3 }, (_, index) => {
    const [y, x, colour] = [Math.floor(index / 3 / width), Math.floor(index / 3) % width, index % 3];
    return (x - 70) ** 2 + (y - 60) ** 2 < 1600 ? 240 - 100 * colour : (x * colour + 3 * y) % 256;
  });
  return { data, width, height };
}

export function png({ data, width, height }: Pixels): Promise<Buffer> {
  return sharp(data, { raw: { width, height, channels: 3 } })
    .png()
    .toBuffer();
}
