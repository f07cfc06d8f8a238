/** What a study's rows need of each corpus, so that nothing else is read or extracted. */
import { type ImageInput, parseVariant } from '../core';
import { type Split, SPLITS } from '../corpus/types';
import { readSettings } from '../stored/checkpoint';
import { modelPath } from './corpora';
import { type Asked, hasModel, isTrained, modelChoiceOf, partsOf, rivalsOf, type Row } from './rows';
import { BEST, type Study } from './types';

export interface Needs {
  /** `undefined` stands for the examples that are in no split. */
  splits: Set<Split | undefined>;
  inputs: Set<string>;
  /** The guide sources asked for by name; `undefined` stands for the corpus's own. */
  guides: Set<string | undefined>;
}

/** The stored model that the row tests, or starts from. */
export function startOf(study: Study, row: Row): string | undefined {
  const name = row.untouched ?? modelChoiceOf(study, row).from;
  return name && modelPath(study, name);
}

/**
 * The row's image inputs on a corpus. A stored model brings its own features: where the study has another under that
 * input's name, or none, the input goes by the name of its feature.
 */
export function inputNames(study: Study, row: Row, corpus: string): string[] {
  if (!hasModel(row)) return [];
  const [start, features] = [startOf(study, row), { ...study.features, ...study.corpora[corpus].features }];
  const own: ImageInput[] = start ? readSettings(start).images : [];
  const known = new Set([...own.map(({ name }) => name), ...Object.keys(features)]);
  return parseVariant(row.variant, [...known]).images.map((name) => {
    const feature = own.find((input) => input.name === name)?.feature;
    return !feature || features[name]?.file || features[name]?.name === feature ? name : feature;
  });
}

/** `statistics` adds the tests of Table 3. */
export function needsOf(study: Study, asked: Asked[], statistics = false): Map<string, Needs> {
  const needs = new Map<string, Needs>();
  const add = (corpus: string, splits: (Split | undefined)[], guides: (string | undefined)[], row?: Row): void => {
    for (const [name] of partsOf(study, corpus)) {
      const known = needs.get(name);
      needs.set(name, {
        splits: new Set([...(known?.splits ?? []), ...splits]),
        inputs: new Set([...(known?.inputs ?? []), ...(row ? inputNames(study, row, name) : [])]),
        guides: new Set([...(known?.guides ?? []), ...guides]),
      });
    }
  };
  const addTest = (name: string, row?: Row): void => {
    const { corpus = row?.corpus as string, split, guides } = study.tests[name];
    add(corpus, split ? [split] : [...SPLITS, undefined], [guides], row);
  };
  for (const { row: listed, tests } of asked) {
    const variants = (listed.variant === BEST ? rivalsOf(study, listed) : [listed]).map(({ variant }) => variant);
    for (const row of [...new Set(variants)].map((variant) => ({ ...listed, variant }))) {
      if (isTrained(row)) add(row.corpus, ['train', 'dev'], [row.guides, row.sampleLike ?? row.guides], row);
      for (const test of tests) addTest(test, row);
    }
  }
  if (statistics) for (const test of study.statistics?.tests ?? []) addTest(test);
  return needs;
}
