import { readFile } from 'node:fs/promises';
import { rule } from '../io/arguments';
import { messageOf, UserError } from '../io/errors';
import { smallCopy } from '../vision/decode';

/** A photo's file as bytes, or its path. */
export type Photo = Buffer | string;

export const PHOTO = rule(
  "a photo's path or its bytes",
  (photo) => typeof photo === 'string' || ArrayBuffer.isView(photo),
);

/** A small JPEG of the photo. */
export async function thumbnail(photo: Photo, longSide: number): Promise<Buffer> {
  if (typeof photo !== 'string') return smallCopy(photo, longSide);
  try {
    return await smallCopy(await readFile(photo), longSide);
  } catch (error) {
    const missing = `there is no such file, seen from ${process.cwd()}. For an example's photo, pass await data.photo(image).`;
    throw new UserError(`${photo}: ${(error as { code?: string }).code === 'ENOENT' ? missing : messageOf(error)}`);
  }
}

export function jpegSource(jpeg: Buffer): string {
  return `data:image/jpeg;base64,${jpeg.toString('base64')}`;
}
