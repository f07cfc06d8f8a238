import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

/** A path in the folder that keeps the native build, models, feature stores and checkpoints. */
export function cachePath(...parts: string[]): string {
  const { GUIDED_CAPTIONING_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(
    GUIDED_CAPTIONING_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'guided-captioning'),
    ...parts,
  );
}

/** A path in this package, whether the code runs from `src/` or from `dist/src/`. */
export function packagePath(...parts: string[]): string {
  const top = resolve(__dirname, '..', '..');
  return join(basename(top) === 'dist' ? dirname(top) : top, ...parts);
}
