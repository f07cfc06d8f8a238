/** The rows of a study's tables, and the settings that each stands for. */
import { join } from 'node:path';
import { type Size, SIZES } from '../core';
import { UserError } from '../io/errors';
import { BEST, OUTPUT_IS_GUIDE, type Study, type TableEntry } from './types';

/** One system on one test. `model` and `training` hold only what the row itself sets. */
export interface Row {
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

export function rowsOf(study: Study, table: string): Row[] {
  return study.tables[table].rows.flatMap(
    ({ test = ['dev'], guides, corpus, variant, sampleLike, captions, ...settings }) =>
      combinations<Row>({
        test,
        guides,
        corpus,
        variant,
        sampleLike: [sampleLike],
        captions: [captions],
        model: combinations(settings.model),
        training: combinations(settings.training),
        decoding: combinations(settings.decoding),
      }),
  );
}

export const isTrained = ({ variant, captions }: Row): boolean => variant !== OUTPUT_IS_GUIDE && !captions;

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
export function changesOf({
  guides,
  sampleLike,
  model,
  training,
  decoding,
}: Row): Record<string, string | number | boolean> {
  const { width: beamWidth, ...search } = decoding ?? {};
  return {
    ...(guides && { guides }),
    ...(sampleLike && { sampleLike }),
    ...model,
    ...training,
    ...(beamWidth && { beamWidth }),
    ...search,
  };
}

/** As in "sentences T+G" or "sentences T+G, seed 2". */
export function systemName(row: Row): string {
  return [`${row.corpus} ${row.variant}`, ...Object.entries(changesOf(row)).map((change) => change.join(' '))].join(
    ', ',
  );
}

export const runName = (row: Row): string => systemName({ ...row, decoding: undefined });

/** Where in a results folder a system's captions on a test are, without the extension. */
export function captionsFile(table: string, system: string, test: string): string {
  return join(
    'captions',
    table,
    `${system} ${test}`.replace(/[^\p{L}\p{N}+_.]+|(?<=\s)-/gu, (gap) => (gap.endsWith(' -') ? '-minus-' : '-')),
  );
}

/** The rows among which the variant `best` is chosen: those on its corpora that name their inputs and change nothing. */
export function rivalsOf(study: Study, row: Row): Row[] {
  const parts = partsOf(study, row.corpus).map(([name]) => name);
  const plain = Object.keys(study.tables)
    .flatMap((table) => rowsOf(study, table))
    .filter(
      (each) =>
        parts.includes(each.corpus) &&
        isTrained(each) &&
        each.variant !== BEST &&
        Object.keys(changesOf(each)).length === 0,
    );
  if (plain.length === 0)
    throw new UserError(
      `The study "${study.name}" asks for the best variant on ${row.corpus}, but has no row to choose it from.`,
    );
  const variants = new Set(plain.map(({ variant }) => variant));
  return [...variants].flatMap((variant) =>
    parts.map((corpus) => ({ corpus, variant, model: {}, training: {}, test: 'dev' })),
  );
}
