import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

export function userCachePath(program: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), program);
}

/** A path in the folder that keeps the native build, models, feature stores and checkpoints. */
export function cachePath(...parts: string[]): string {
  return resolve(process.env.GUIDED_CAPTIONING_CACHE || userCachePath('guided-captioning'), ...parts);
}

/** A path in this package, whether the code runs from `src/` or from `dist/src/`. */
export function packagePath(...parts: string[]): string {
  const top = resolve(__dirname, '..', '..');
  return join(basename(top) === 'dist' ? dirname(top) : top, ...parts);
}
