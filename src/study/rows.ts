/** The rows of a study's tables, and the settings that each stands for. */
import { join } from 'node:path';
import { type Size, SIZES } from '../core';
import { UserError } from '../io/errors';
import { BEST, type Cells, OUTPUT_IS_GUIDE, type Study, type TableEntry } from './types';

/** One system on one test. `model` and `training` hold only what the row itself sets. */
export interface Row {
  name?: string;
  /** It is trained once with each. */
  seeds?: number[];
  /** A model that is tested as it is. */
  untouched?: string;
  corpus: string;
  variant: string;
  guides?: string;
  sampleLike?: string;
  /** The file of another system's captions, which `variant` then only names. */
  captions?: string;
  decoding?: Study['decoding'];
  model: Study['model'];
  training: Study['training'];
  test: string;
}

/** Every combination of the listed values; the last key changes fastest. */
function combinations<Combination>(lists: Partial<Record<string, unknown[]>> = {}): Combination[] {
  return Object.entries(lists).reduce(
    (sofar, [key, values]) =>
      values ? sofar.flatMap((each) => values.map((value) => ({ ...each, [key]: value }))) : sofar,
    [{} as Combination],
  );
}

/** An entry with lists stands for several rows. Their names get the values in which they differ. */
function nameAmong(name: string, row: Row, rows: Row[]): string {
  const others = rows.map(wordsOf);
  return [name, ...wordsOf(row).filter((word) => !others.every((words) => words.includes(word)))].join(', ');
}

export function rowsOf(study: Study, name: string): Row[] {
  const table = study.tables[name];
  return table.rows.flatMap(({ test = ['dev'], guides, corpus, variant, model, training, decoding, ...entry }) => {
    const rows = combinations<Row>({
      ...{ test, guides, corpus, variant },
      ...{ model: combinations(model), training: combinations(training), decoding: combinations(decoding) },
    }).map((row) => ({ ...entry, ...row }));
    return rows.map((row) => ({
      ...row,
      name: row.name && nameAmong(row.name, row, rows),
      seeds: isTrained(row) && !training?.seed ? (row.seeds ?? table.seeds ?? study.seeds) : undefined,
    }));
  });
}

export const hasModel = ({ variant, captions }: Row): boolean => variant !== OUTPUT_IS_GUIDE && !captions;
export const isTrained = (row: Row): boolean => hasModel(row) && !row.untouched;

/** The row as one row for each of its runs. */
export const bySeed = ({ seeds, ...row }: Row): Row[] =>
  seeds?.map((seed) => ({ ...row, training: { ...row.training, seed } })) ?? [row];

/** A row with one seed, and the tests that it is asked. */
export interface Asked {
  row: Row;
  tests: string[];
}

/** Every row of the tables, seed by seed; and with the variant `best`, the runs that it is chosen from. */
export function askedOf(study: Study, tables: readonly string[]): Asked[] {
  return tables.flatMap((name) =>
    rowsOf(study, name).flatMap((row) => [
      ...(row.variant === BEST && isTrained(row) ? rivalsOf(study, row) : []).map((row) => ({ row, tests: [] })),
      ...bySeed(row).map((each) => ({ row: each, tests: captionedTests(study.tables[name], row) })),
    ]),
  );
}

/** Those that train something, run by run. */
export function byRun(asked: Asked[]): Asked[][] {
  const trained = asked.filter(({ row }) => isTrained(row));
  const names = trained.map(({ row }) => runName(row));
  return [...new Set(names)].map((name) => trained.filter((_, at) => names[at] === name));
}

/** Two rows can be paired on tests for which this is the same. */
export function examplesOf(study: Study, row: Row, test: string): string {
  const { corpus = row.corpus, split, guides, references, sample } = study.tests[test];
  return JSON.stringify([partsOf(study, corpus).map(([name]) => name), split, guides, references, sample]);
}

export const scoredTests = ({ beside }: TableEntry, { test }: Row): string[] => (beside ? [test, beside] : [test]);

/** The tests on which people rate the row: its own, if that is one of those that the table names, else all of them. */
export const ratedTests = ({ human = [] }: TableEntry, { test }: Pick<Row, 'test'>): string[] =>
  human.includes(test) ? [test] : human;

/** The tests on which the row's captions get a file of their own. */
export const savedTests = (table: TableEntry, row: Row): string[] => [
  ...scoredTests(table, row),
  ...ratedTests(table, row),
];

/** Every test that the row is asked to caption. */
export const captionedTests = (table: TableEntry, row: Row): string[] => [
  ...savedTests(table, row),
  ...(table.gallery ? [table.gallery] : []),
];

/** The corpora that a name stands for, with their shares: one, or those of a mix. */
export function partsOf(study: Study, corpus: string): [string, number][] {
  return Object.entries(study.corpora[corpus].mix ?? { [corpus]: 1 });
}

export function modelChoiceOf(study: Study, row: Row): Size & { copy: boolean; from?: string; create?: string } {
  const { size = 'small', copy = false, ...changes } = { ...study.model, ...row.model };
  return { ...SIZES[size], ...changes, copy };
}

export function trainingOf(study: Study, row: Row): Study['training'] {
  return { ...study.training, ...study.corpora[row.corpus].training, ...row.training };
}

/** What tells the row's run from the others of its corpus and variant. */
export function changesOf({ guides, sampleLike, untouched, model, training, decoding }: Row): Cells {
  const { width: beamWidth, ...search } = decoding ?? {};
  const all = { guides, sampleLike, untouched, ...model, ...training, beamWidth, ...search };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

const wordsOf = (row: Row): string[] => [
  ...[row.corpus, row.variant],
  ...Object.entries(changesOf(row)).map((change) => change.join(' ')),
];

/** Its own name, or else as in "sentences T+G" or "sentences T+G, seed 2". */
export const systemName = (row: Row): string =>
  row.name ?? [`${row.corpus} ${row.variant}`, ...wordsOf(row).slice(2)].join(', ');

export const runName = (row: Row): string => systemName({ ...row, name: undefined, decoding: undefined });

/** What the captions of each seed are filed under. The first seed's are the ones that people rate. */
export const seedNames = (row: Row): string[] =>
  (row.seeds ?? [0]).map((seed, place) => systemName(row) + (place > 0 ? `, seed ${seed}` : ''));

/** Where in a results folder a system's captions on a test are, without the extension. */
export function captionsFile(table: string, system: string, test: string): string {
  const gaps = /[^\p{L}\p{N}+_.]+|(?<=\s)-/gu;
  const name = `${system} ${test}`.replace(gaps, (gap) => (gap.endsWith(' -') ? '-minus-' : '-'));
  return join('captions', table, name);
}

/** The rows among which the variant `best` is chosen: those on its corpora that name their inputs and change nothing. */
export function rivalsOf(study: Study, row: Row): Row[] {
  const parts = partsOf(study, row.corpus).map(([name]) => name);
  const plain = Object.keys(study.tables)
    .flatMap((table) => rowsOf(study, table))
    .filter((each) => parts.includes(each.corpus) && isTrained(each) && each.variant !== BEST)
    .filter((each) => Object.keys(changesOf(each)).length === 0);
  const asks = `The study "${study.name}" asks for the best variant on ${row.corpus}`;
  if (plain.length === 0) throw new UserError(`${asks}, but has no row to choose it from.`);
  const variants = new Set(plain.map(({ variant }) => variant));
  return [...variants].flatMap((variant) =>
    parts.flatMap((corpus) => {
      const seeds = plain.find((each) => each.variant === variant)?.seeds;
      return bySeed({ corpus, variant, seeds, model: {}, training: {}, test: 'dev' });
    }),
  );
}
