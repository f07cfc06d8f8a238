/** A study as it is once loaded. Its shape is the schema's. */
import type { z } from 'zod';
import { rule } from '../io/arguments';
import type { STUDY_FILE } from './schema';

/** The variants that are no list of inputs. */
export const OUTPUT_IS_GUIDE = 'output = T';
export const BEST = 'best';

export interface Study extends Omit<z.output<typeof STUDY_FILE>, 'version' | 'extends' | 'modules'> {
  name: string;
  /** The folder that the study's paths start from. */
  data: string;
  /** What its modules export, by name; their full paths; and a hash of their code. */
  modules?: { exports: Record<string, unknown>; files: string[]; hash: string };
}

export const STUDY = rule('what loadStudy gives', (value) =>
  ['corpora', 'tables', 'data'].every((key) => key in Object(value)),
);

export type CorpusEntry = Study['corpora'][string];
export type TestEntry = Study['tests'][string];
export type TableEntry = Study['tables'][string];

export type { Cells } from '../metrics/table-text';
