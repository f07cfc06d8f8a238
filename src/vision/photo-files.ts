import { readFile } from 'node:fs/promises';
import { messageOf, UserError } from '../io/errors';
import type { Photos } from './extraction';

const CAUSES: Record<string, string> = { ENOENT: 'no such file', EISDIR: 'a folder, not a photo' };

/** Photos that are named by their paths. */
export function photoFiles(paths: Iterable<string>): Photos {
  return {
    images: new Set(paths),
    photo: (path) =>
      readFile(path).catch((error: NodeJS.ErrnoException) => {
        throw new UserError(CAUSES[error.code ?? ''] ?? messageOf(error));
      }),
  };
}
