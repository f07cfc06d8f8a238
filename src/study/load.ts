/** Reads a study file, and checks all of it before any work starts. */
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { z } from 'zod';
import { GUIDE, variantOf } from '../core';
import { guideSourceNames } from '../corpus/guides';
import { NO_GUIDES } from '../data/prepared';
import { checkArgument, checkOptions, is, notAmong } from '../io/arguments';
import { messageOf, UserError } from '../io/errors';
import { isObject, readJson } from '../io/json';
import { packagePath } from '../io/paths';
import { METRIC_NAMES } from '../metrics/catalog';
import { readSettings } from '../stored/checkpoint';
import { labellerNames } from '../vision/labels';
import { featureNames } from '../vision/registry';
import { modelPath } from './corpora';
import { exportedNames, loadModules, methodOf } from './methods';
import { inputNames, startOf } from './needs';
import { pairsOf } from './pairs';
import { captionsFile, modelChoiceOf, rowsOf, savedTests, seedNames, systemName, trainingOf } from './rows';
import { STUDY_FILE } from './schema';
import { BEST, OUTPUT_IS_GUIDE, type Study } from './types';

export interface LoadOptions {
  /** The folder that holds the corpora. By default data/corpora, or for a study file of your own, its folder. */
  data?: string;
}

type Fail = (place: string, fault: string) => never;

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

const builtInNames = (): string[] => readdirSync(packagePath('data', 'studies')).map((file) => basename(file, '.json'));

function fileOf(nameOrFile: string, folder = ''): string {
  const names = builtInNames();
  if (names.includes(nameOrFile)) return packagePath('data', 'studies', `${nameOrFile}.json`);
  const file = folder ? resolve(folder, nameOrFile) : nameOrFile;
  if (!isFile(file)) throw new UserError(`${file}: no such file, and ${notAmong(nameOrFile, names, 'study')}`);
  return file;
}

/** `changes` laid over `base`, key by key. A null takes a key away. */
function merged(base: unknown, changes: unknown): unknown {
  if (!isObject(base) || !isObject(changes)) return changes === undefined ? base : changes;
  const entries = Object.keys({ ...base, ...changes }).map((key) => [key, merged(base[key], changes[key])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

async function contentOf(file: string, children: string[] = []): Promise<unknown> {
  if (children.includes(resolve(file))) throw new UserError(`${file}, at extends: the study extends itself.`);
  const content = await readJson(file);
  if (!isObject(content) || typeof content.extends !== 'string') return content;
  return merged(await contentOf(fileOf(content.extends, dirname(file)), [...children, resolve(file)]), content);
}

/** Loads one of the kit's studies by name (`scenes`, `photos`, …), or a study file by its path. */
export async function loadStudy(nameOrFile: string, options: LoadOptions = {}): Promise<Study> {
  checkArgument('loadStudy', 'the name or file', nameOrFile, is.string);
  checkOptions('loadStudy', options, { data: is.string });
  const file = fileOf(nameOrFile);
  const folder = options.data ?? (builtInNames().includes(nameOrFile) ? 'data/corpora' : dirname(file));
  return parseStudy(await contentOf(file), { name: basename(file, '.json'), file, data: folder });
}

/** `file` is what messages name, and where the paths of modules start from. */
export async function parseStudy(
  content: unknown,
  { name, file, data }: { name: string; file: string; data: string },
): Promise<Study> {
  const parsed = STUDY_FILE.safeParse(content);
  if (!parsed.success) {
    // A misspelt key also makes the right one missing, and only the first of those faults is worth reading.
    const issue = parsed.error.issues.find(({ code }) => code === 'unrecognized_keys') ?? parsed.error.issues[0];
    throw new UserError(`${file}, at ${z.core.toDotPath(issue.path) || 'the top'}: ${issue.message}`);
  }
  const { modules, tests, ...rest } = parsed.data;
  const study: Study = {
    ...rest,
    name,
    data: resolve(data),
    modules: await loadModules(file, modules),
    tests: { dev: { split: 'dev' }, test: { split: 'test' }, ...tests },
  };
  const fail: Fail = (place, fault) => {
    throw new UserError(`${file}, at ${place}: ${fault}`);
  };
  completeRows(study, fail);
  checkNames(study, fail);
  for (const table of Object.keys(study.tables)) {
    checkCaptionFiles(study, table, fail);
    checked(`tables.${table}.compare`, fail, () => pairsOf(study, table));
  }
  return study;
}

function checked<Value>(place: string, fail: Fail, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    return fail(place, messageOf(error));
  }
}

/** A row that names no variant has that of its model. A file of captions goes by the row's name. */
function completeRows(study: Study, fail: Fail): void {
  for (const [table, { rows }] of Object.entries(study.tables))
    for (const [index, row] of rows.entries()) {
      const [place, { name, untouched, captions, model, training, seeds }] = [`tables.${table}.rows[${index}]`, row];
      const clash = ['variant', 'captions', 'model', 'training', 'guides', 'sampleLike', 'seeds'].find(
        (key) => String(row[key as keyof typeof row] ?? '') !== '',
      );
      if (untouched && clash) fail(place, `an untouched model is tested as it is, so its row takes no "${clash}"`);
      if (seeds && training?.seed) fail(place, 'give "seeds" for one row of means, or "seed" for a row for each');
      if (row.variant.length > 0) continue;
      const start = untouched ?? model?.from?.[0] ?? study.model.from;
      if (captions ? !name : !start) fail(place, captions ? 'give it a "name"' : 'give its "variant", as in "T+G"');
      const own = (): string => variantOf(readSettings(modelPath(study, String(start))));
      row.variant = [captions ? String(name) : checked(place, fail, own)];
    }
}

/** No system's captions would be written over another's, even where file names ignore case. */
function checkCaptionFiles(study: Study, table: string, fail: Fail): void {
  const writers = new Map<string, string>();
  for (const row of rowsOf(study, table))
    for (const test of savedTests(study.tables[table], row))
      for (const file of seedNames(row).map((name) => captionsFile(table, name, test))) {
        const about = [row.name && systemName({ ...row, name: undefined }), row.captions && `from ${row.captions}`];
        const details = [...about, row.seeds && `seeds ${row.seeds}`].filter(Boolean).join(', ');
        const writer = `"${systemName(row)}" on ${test}${details && ` (${details})`}`;
        const other = writers.get(file.toLowerCase()) ?? writer;
        if (other !== writer) fail(`tables.${table}`, `${other} and ${writer} would share ${file}.csv; rename one`);
        writers.set(file.toLowerCase(), writer);
      }
}

/** Every name in the study refers to something. */
function checkNames(study: Study, fail: Fail): void {
  const among = (place: string, values: string | string[] | undefined, choices: string[], what: string): void => {
    for (const value of [values ?? []].flat())
      if (!choices.includes(value)) fail(place, notAmong(value, choices, what));
  };
  const checkFeatures = (place: string, features: Study['features'] = {}): void => {
    among(place, Object.keys(features), Object.keys(study.features), 'input');
    for (const [input, { name }] of Object.entries(features))
      among(`${place}.${input}`, name, featureNames(), 'feature');
  };
  const [corpora, tests] = [Object.keys(study.corpora), Object.keys(study.tests)];
  const sources = [...guideSourceNames(), NO_GUIDES];
  const unmixed = corpora.filter((name) => !study.corpora[name].mix);

  checkFeatures('features', study.features);
  for (const [kind, name] of Object.entries(study.labellers))
    among(`labellers.${kind}`, name, labellerNames(), 'labeller');
  among('statistics.corpora', study.statistics?.corpora, unmixed, 'corpus');
  const placed = tests.filter((name) => study.tests[name].corpus);
  among('statistics.tests', study.statistics?.tests, placed, 'test with a corpus of its own');
  const whole = unmixed.filter((name) => !study.corpora[name].within);
  for (const [name, { mix, guides, features, within }] of Object.entries(study.corpora)) {
    if (mix && Object.keys(mix).length === 0)
      fail(`corpora.${name}.mix`, 'name the corpora to mix, each with its share');
    among(`corpora.${name}.mix`, Object.keys(mix ?? {}), unmixed, 'corpus');
    among(`corpora.${name}.within.corpus`, within?.corpus, whole, 'corpus');
    among(`corpora.${name}.guides`, guides, sources, 'guide source');
    checkFeatures(`corpora.${name}.features`, features);
  }
  for (const [name, { corpus, guides }] of Object.entries(study.tests)) {
    among(`tests.${name}.corpus`, corpus, unmixed, 'corpus');
    among(`tests.${name}.guides`, guides, sources, 'guide source');
  }
  for (const [name, table] of Object.entries(study.tables)) {
    among(`tables.${name}.metrics`, table.metrics, [...METRIC_NAMES, ...exportedNames(study, 'object')], 'metric');
    for (const key of ['beside', 'human', 'gallery'] as const)
      among(`tables.${name}.${key}`, table[key], tests, 'test');
    among(`tables.${name}.noise`, table.noise, Object.keys(study.tables), 'table');
    table.rows.forEach((row, index) => {
      const place = `tables.${name}.rows[${index}]`;
      among(`${place}.corpus`, row.corpus, corpora, 'corpus');
      among(`${place}.test`, row.test, tests, 'test');
      among(`${place}.guides`, row.guides, sources, 'guide source');
      among(`${place}.sampleLike`, row.sampleLike, sources, 'guide source');
      if (row.captions || row.untouched || (row.model?.from ?? study.model.from)) return;
      const listed = row.variant.filter((variant) => ![OUTPUT_IS_GUIDE, BEST].includes(variant));
      const inputs = listed.flatMap((variant) => variant.split('+').map((input) => input.trim()));
      among(`${place}.variant`, inputs, [GUIDE, ...Object.keys(study.features)], 'input');
    });
    for (const row of rowsOf(study, name)) {
      const { width, heads, create } = modelChoiceOf(study, row);
      const named = { create, ...trainingOf(study, row), ...study.decoding, ...row.decoding };
      checked(`tables.${name}`, fail, () => {
        for (const key of ['create', 'objective', 'map', 'adjust'] as const) methodOf(study, key, named);
        RegExp(named.freeze ?? '');
        if (startOf(study, row) && row.variant !== BEST) inputNames(study, row, row.corpus);
      });
      if (width % heads !== 0)
        fail(`tables.${name}`, `the model's width, ${width}, is no multiple of its heads, ${heads}`);
    }
  }
}
