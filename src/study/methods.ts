/** A user's own methods. A study file names them, and its modules export them. */
import { readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Adjust, createModel, Examples, Model, Objective, SelfCriticalOptions } from '../core';
import { notAmong } from '../io/arguments';
import { messageOf, UserError } from '../io/errors';
import { fingerprint } from '../io/fingerprint';
import { hashOfCode } from './code-hash';
import type { Study } from './types';

/** By the key that names each in a study file. */
interface Methods {
  objective: Objective;
  map: Parameters<Examples['map']>[0];
  adjust: Adjust;
  create: (...args: Parameters<typeof createModel>) => Model | Promise<Model>;
}

/** The objectives that a study can name without a module, with the options of `selfCritical` for each. */
export const SELF_CRITICAL = new Map<string | undefined, SelfCriticalOptions>([
  ['self-critical', {}],
  ['self-critical-beams', { beams: 4 }],
]);

export async function loadModules(file: string, modules: readonly string[]): Promise<Study['modules']> {
  if (modules.length === 0) return undefined;
  const [exports, files, code] = [{}, [] as string[], [] as string[]];
  for (const module of modules)
    try {
      const path = realpathSync(resolve(dirname(file), module));
      files.push(path);
      code.push(hashOfCode(readFileSync(path, 'utf8')));
      // Node must load a module again once it has changed: CommonJS leaves the cache, and an ES module gets a query.
      delete createRequire(__filename).cache[path];
      const loaded = (await import(`${pathToFileURL(path).href}?${code.at(-1)}`)) as { default?: object };
      Object.assign(exports, loaded.default, loaded, { default: undefined, 'module.exports': undefined });
    } catch (error) {
      throw new UserError(`${file}, at modules: ${module} cannot be loaded: ${messageOf(error)}`);
    }
  return { exports, files, hash: fingerprint(code) };
}

export function exportedNames({ modules }: Study, type: 'function' | 'object'): string[] {
  return Object.entries(modules?.exports ?? {}).flatMap(([name, value]) => (typeof value === type ? name : []));
}

/** The modules' function that `settings` names under `key`, if it names one. */
export function methodOf<Key extends keyof Methods>(
  study: Study,
  key: Key,
  settings: Partial<Record<Key, string>>,
): Methods[Key] | undefined {
  const [name, known] = [settings[key], exportedNames(study, 'function')];
  if (name === undefined || (key === 'objective' && SELF_CRITICAL.has(name))) return undefined;
  if (known.includes(name)) return study.modules?.exports[name] as Methods[Key];
  throw new UserError(
    `"${key}" must name a function that one of the study's modules exports, and ${notAmong(name, known, 'function')}`,
  );
}
