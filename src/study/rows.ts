/** The rows of a study's tables, and the settings that each stands for. */
import { UserError } from '../io/errors';
import { type Size, SIZES } from '../model/settings';
import { DEFAULT_TRAINING, type TrainingSettings } from '../training/settings';
import { BEST, type ModelChoice, OUTPUT_IS_GUIDE, type Study } from './types';

/** One system on one test. `model` and `training` hold only what the row itself sets. */
export interface Row {
  corpus: string;
  variant: string;
  guides?: string;
  sampleLike?: string;
  model: ModelChoice;
  training: Partial<TrainingSettings>;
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
  return study.tables[table].rows.flatMap(({ test = ['dev'], guides, corpus, variant, sampleLike, model, training }) =>
    combinations<Row>({
      test,
      guides,
      corpus,
      variant,
      sampleLike: [sampleLike],
      model: combinations(model),
      training: combinations(training),
    }),
  );
}

/** The corpora that a name stands for, with their shares: one, or those of a mix. */
export function partsOf(study: Study, corpus: string): [string, number][] {
  return Object.entries(study.corpora[corpus].mix ?? { [corpus]: 1 });
}

export function modelChoiceOf(study: Study, row: Row): Size & { copy: boolean } {
  const { size = 'small', copy = false, ...changes } = { ...study.model, ...row.model };
  return { ...SIZES[size], ...changes, copy };
}

export function trainingOf(study: Study, row: Row): TrainingSettings {
  return { ...DEFAULT_TRAINING, ...study.training, ...study.corpora[row.corpus].training, ...row.training };
}

/** What tells the row's run from the others of its corpus and variant. */
export function changesOf({ guides, sampleLike, model, training }: Row): Record<string, string | number | boolean> {
  return { ...(guides && { guides }), ...(sampleLike && { sampleLike }), ...model, ...training };
}

/** As in "sentences T+G" or "sentences T+G, seed 2". */
export function systemName(row: Row): string {
  return [`${row.corpus} ${row.variant}`, ...Object.entries(changesOf(row)).map((change) => change.join(' '))].join(
    ', ',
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
        ![BEST, OUTPUT_IS_GUIDE].includes(each.variant) &&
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
