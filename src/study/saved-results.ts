/** Results that were made earlier, such as the committed ones. Reading them needs no corpus and no model. */
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { checkArgument, checkOptions, is } from '../io/arguments';
import { readCsv } from '../io/csv';
import { UserError } from '../io/errors';
import { packagePath } from '../io/paths';
import type { CurvePoint } from '../core';
import { seedNoise } from './comparisons';
import { isSynthetic } from './corpora';
import { runStudy, STUDY_OPTIONS, type StudyOptions } from './run-study';
import { type Cells, STUDY, type Study } from './types';

export interface Results {
  /** One sentence on where the figures come from. */
  origin: string;
  tables: Record<string, Cells[]>;
  /** By run. */
  curves: Record<string, CurvePoint[]>;
}

function csvFiles(folder: string): Record<string, Cells[]> {
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith('.csv')) : [];
  return Object.fromEntries(files.map((file) => [basename(file, '.csv'), readCsv(join(folder, file))]));
}

/** The kit's own results by their study's name, or any folder that `study` wrote. It must hold the `tables` named. */
export function readResults(nameOrFolder: string, tables: readonly string[] = []): Results {
  checkArgument('readResults', 'the name or folder', nameOrFolder, is.string);
  checkArgument('readResults', 'tables', tables, is.listOf(is.string));
  const own = packagePath('results', nameOrFolder);
  const isOwn = /^[\w-]+$/.test(nameOrFolder) && existsSync(own);
  const [folder, shown] = isOwn ? [own, `results/${nameOrFolder}`] : [nameOrFolder, nameOrFolder];
  const found = csvFiles(folder);
  const lacking = tables.filter((name) => !found[name]);
  if (lacking.length > 0 || Object.keys(found).length === 0)
    throw new UserError(
      `${shown} holds no ${lacking.join(' and no ') || 'table'}. The command "study" makes tables, in the folder that --out names.`,
    );
  const curves: Results['curves'] = {};
  for (const [table, points] of Object.entries(csvFiles(join(folder, 'curves'))))
    if (tables.length === 0 || tables.includes(table))
      for (const name of new Set(points.map(({ run }) => String(run))))
        curves[name] = points.filter(({ run }) => run === name) as unknown as CurvePoint[];
  return { origin: `Reopened from ${shown}.`, tables: found, curves };
}

/** For notebooks. A study of drawn scenes takes minutes, and is run now; any other takes hours, and is reopened. */
export async function studyResults(study: Study, options: StudyOptions & { from?: string } = {}): Promise<Results> {
  checkArgument('studyResults', 'the study', study, STUDY);
  checkOptions('studyResults', options, { ...STUDY_OPTIONS, from: is.string });
  const { from = study.name, ...rest } = options;
  if (!isSynthetic(study)) return readResults(from, options.tables);
  const { tables, runs } = await runStudy(study, rest);
  const curves = Object.fromEntries(runs.map(({ name, curve }) => [name, curve]));
  return { origin: 'Run now, on synthetic scenes.', tables, curves };
}

/** Each row's main score beside the kit's own, with the spread of its seeds for scale. */
export function besideCommitted(study: Study, tables: Results['tables']): Cells[] {
  const committed = readResults(study.name).tables;
  return Object.entries(study.tables).flatMap(([table, { noise = '' }]) =>
    (tables[table] ?? []).map(({ system, test, corpus, CIDEr }) => {
      const theirs = committed[table]?.find((row) => row.system === system && row.test === test) ?? {};
      const difference = Number(CIDEr) - Number(theirs.CIDEr);
      return {
        ...{ table, row: system, test, CIDEr, committed: theirs.CIDEr },
        difference: Number.isNaN(difference) ? undefined : difference,
        seed_noise: theirs.CIDEr_sd ?? seedNoise(committed[noise] ?? [], corpus, 'CIDEr'),
      };
    }),
  );
}
