/**
 * Which of a study's tasks are done. As with make, a task is done while its results are there and no input has changed
 * since it started. A wrong answer costs only time: the results themselves are keyed by their inputs' content.
 */
import { existsSync, lstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { PHOTO_EXTENSION } from '../../src/corpus/ids';
import { readChecked, writeChecked } from '../../src/io/checked-json';
import { idsBeside } from '../../src/io/feature-files';
import { fingerprint } from '../../src/io/fingerprint';
import { cachePath } from '../../src/io/paths';
import { CODE_HASH } from '../../src/study/code-hash';
import { dataPath } from '../../src/study/corpora';
import { modelChoiceOf, rowsOf } from '../../src/study/rows';
import type { Step } from '../../src/study/steps';
import type { Study } from '../../src/study/types';

export interface Mark {
  started: number;
  results: string[];
}

/** How far below a file of captions its photos are looked for. */
const PHOTO_DEPTH = 3;

/** The files and folders that the study names. */
function namedPaths(study: Study): string[] {
  const corpora = Object.values(study.corpora);
  const features = [study, ...corpora].flatMap(({ features = {} }) => Object.values(features));
  const rows = Object.keys(study.tables).flatMap((table) => rowsOf(study, table));
  const named = [
    ...corpora.flatMap(({ path, photos, objects }) => [path, photos, objects]),
    ...features.flatMap(({ file, ids }) => [file, ids ?? (file && idsBeside(file))]),
    ...rows.map((row) => modelChoiceOf(study, row).from),
  ];
  return [...new Set(named)].flatMap((path) => (path ? dataPath(study, path) : [])).filter(existsSync);
}

/** Nothing for a link that leads nowhere. */
const statOf = (path: string): Stats | undefined => (existsSync(path) ? statSync(path) : undefined);

/** Without what is hidden. A folder that we may not read holds no input. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => !/^(\.|node_modules$)/.test(name));
  } catch {
    return [];
  }
}

/**
 * The last change to a file whose name matches, at or below `path`; 0 if there is none. A folder that holds such a file
 * counts too, which tells of one that was removed. Unlike `mtime`, `ctime` is not kept by `cp -p` or `rsync`.
 */
function lastChange(path: string, names: RegExp, depth: number, skipped: string[]): number {
  const stats = statOf(path);
  if (!stats?.isDirectory()) return stats && names.test(path) ? Math.max(stats.ctimeMs, lstatSync(path).ctimeMs) : 0;
  if (depth < 0 || skipped.includes(path)) return 0;
  let [last, holdsOne] = [0, false];
  for (const name of namesIn(path)) {
    const change = lastChange(join(path, name), names, depth - 1, skipped);
    [last, holdsOne] = [Math.max(last, change), holdsOne || (change > 0 && names.test(name))];
  }
  return holdsOne ? Math.max(last, stats.ctimeMs) : last;
}

/** COCO and Flickr8k keep their photos beside the folder of their captions. */
const photoRoot = (folder: string): string => folder.replace(/[\\/](annotations|flickr_?8k_text)$/i, '');

function lastChangeOfInputs(study: Study, out: string): number {
  const skipped = [resolve(out), cachePath()];
  const files = Object.values(study.corpora).flatMap(({ path }) =>
    path && statOf(dataPath(study, path))?.isFile() ? dataPath(study, path) : [],
  );
  return Math.max(
    ...namedPaths(study).map((path) => lastChange(path, /./, 2 * PHOTO_DEPTH, skipped)),
    ...files.map((file) => lastChange(photoRoot(dirname(file)), PHOTO_EXTENSION, PHOTO_DEPTH, skipped)),
    // Flickr's lists of splits lie beside its captions.
    ...files.flatMap((file) =>
      namesIn(dirname(file))
        .filter((name) => /(train|dev|val|test)\w*\.txt$/i.test(name))
        .map((name) => statOf(join(dirname(file), name))?.ctimeMs ?? 0),
    ),
  );
}

export interface Marks {
  isDone(step: Step, part: [number, number]): boolean;
  save(step: Step, part: [number, number], mark: Mark): Promise<void>;
}

export function marksOf(study: Study, { table, out }: { table?: string[]; out: string }): Marks {
  // The inodes tell of a folder that was swapped for an older one.
  const key = fingerprint([study, table ?? null, CODE_HASH, namedPaths(study).map((path) => statSync(path).ino)]);
  const pathOf = (step: Step, part: number[]): string => cachePath('tasks', key, `${step}-${part.join('-of-')}.json`);
  let changed: number | undefined;
  return {
    isDone(step, part) {
      const mark = readChecked<Mark>(pathOf(step, part));
      return !!mark && mark.results.every(existsSync) && mark.started > (changed ??= lastChangeOfInputs(study, out));
    },
    save: (step, part, mark) => writeChecked(pathOf(step, part), mark),
  };
}
