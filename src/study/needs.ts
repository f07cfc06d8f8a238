/** What a study's rows need of each corpus, so that nothing else is read or extracted. */
import { type Split, SPLITS } from '../corpus/types';
import { parseVariant } from '../core';
import { captionedTests, hasModel, isTrained, partsOf, rivalsOf, type Row, rowsOf } from './rows';
import { BEST, type Study } from './types';

export interface Needs {
  /** `undefined` stands for the examples that are in no split. */
  splits: Set<Split | undefined>;
  inputs: Set<string>;
  /** The guide sources asked for by name; `undefined` stands for the corpus's own. */
  guides: Set<string | undefined>;
}

export function needsOf(study: Study, tables: readonly string[], withStatistics: boolean): Map<string, Needs> {
  const needs = new Map<string, Needs>();
  const add = (
    corpus: string,
    splits: (Split | undefined)[],
    inputs: string[],
    guides: (string | undefined)[],
  ): void => {
    for (const [name] of partsOf(study, corpus)) {
      const known = needs.get(name);
      needs.set(name, {
        splits: new Set([...(known?.splits ?? []), ...splits]),
        inputs: new Set([...(known?.inputs ?? []), ...inputs]),
        guides: new Set([...(known?.guides ?? []), ...guides]),
      });
    }
  };
  const addTest = (name: string, ownCorpus: string, inputs: string[]): void => {
    const { corpus = ownCorpus, split, guides } = study.tests[name];
    add(corpus, split ? [split] : [...SPLITS, undefined], inputs, [guides]);
  };
  const addRow = (row: Row, tests: string[]): void => {
    if (row.variant === BEST)
      return rivalsOf(study, row).forEach(
        (rival) => (addRow(rival, []), addRow({ ...row, variant: rival.variant }, tests)),
      );
    const inputs = hasModel(row) ? parseVariant(row.variant, Object.keys(study.features)).images : [];
    if (isTrained(row)) add(row.corpus, ['train', 'dev'], inputs, [row.guides, row.sampleLike ?? row.guides]);
    for (const test of tests) addTest(test, row.corpus, inputs);
  };

  for (const table of tables)
    for (const row of rowsOf(study, table)) addRow(row, captionedTests(study.tables[table], row));
  if (withStatistics) for (const test of study.statistics?.tests ?? []) addTest(test, '', []);
  return needs;
}
