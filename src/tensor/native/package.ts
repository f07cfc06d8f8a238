/** The npm package that holds the binding's sources and TensorFlow.js's native kernels. */
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UserError } from '../../io/errors';
import { cachePath } from '../../io/paths';
import { makeOnce } from './make-once';

export const NATIVE_PACKAGE = '@tensorflow/tfjs-node-gpu';
const VERSION = '4.22.0';
const load = createRequire(__filename);

const cachedProject = (): string => cachePath('native', `tfjs-node-gpu-${VERSION}`);

/** The package's folder: among the project's own packages, or else in the cache. */
export function findPackage(): string | undefined {
  try {
    return dirname(load.resolve(`${NATIVE_PACKAGE}/package.json`));
  } catch {
    return [join(cachedProject(), 'node_modules', NATIVE_PACKAGE)].find(existsSync);
  }
}

/** It goes into the cache, since in the user's project its own installer would run, and may fail, at every `npm ci`. */
export async function installPackage(): Promise<void> {
  if (findPackage()) return;
  await makeOnce(cachedProject(), async (draft) => {
    process.stderr.write(`Installing ${NATIVE_PACKAGE} in the cache, once…\n`);
    await writeFile(join(draft, 'package.json'), JSON.stringify({ dependencies: { [NATIVE_PACKAGE]: VERSION } }));
    const args = ['install', '--prefix', draft, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    await promisify(execFile)('npm', args).catch((error: unknown) => {
      throw new UserError(`npm could not install ${NATIVE_PACKAGE}: ${messageOf(error)}`);
    });
  });
}

interface Locator {
  find(manifest: string): string;
}

const loaderIn = (folder: string): NodeJS.Require => createRequire(join(folder, 'package.json'));
const locatorOf = (folder: string): Locator => loaderIn(folder)('@mapbox/node-pre-gyp/lib/pre-binding') as Locator;

/** The binding, on TensorFlow 2.9.1, that the package's own installer has left, if any. */
export function installersBinding(folder: string): string | undefined {
  return [locatorOf(folder).find(join(folder, 'package.json'))].find(existsSync);
}

/** Loads the package on `binding`, which registers the backend `tensorflow`. */
export function loadPackage(folder: string, binding: string): void {
  // A copy in the cache brings a TensorFlow.js of its own, and there must be only one.
  const ours = createRequire(load.resolve('@tensorflow/tfjs'));
  for (const name of ['@tensorflow/tfjs', '@tensorflow/tfjs-core'])
    load.cache[loaderIn(folder).resolve(name)] ??= load.cache[ours.resolve(name)];
  // Node 23 removed these two, and the package calls them in every operation.
  Object.assign(load('node:util'), { isNullOrUndefined: (value: unknown) => value == null, isArray: Array.isArray });
  const locator = locatorOf(folder);
  const { find } = locator;
  locator.find = () => binding;
  try {
    load(join(folder, 'dist'));
  } finally {
    locator.find = find;
  }
}
