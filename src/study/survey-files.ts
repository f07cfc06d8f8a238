/** A survey as four tables. They hold guides and counts, and no caption. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CorpusStatistics, Coverage } from '../corpus/statistics';
import { readCsv, writeCsv } from '../io/csv';
import { packagePath } from '../io/paths';
import type { Cells } from './types';

export interface CorpusSurvey extends CorpusStatistics {
  corpus: string;
  /** The paper's corpus that it compares with. */
  standsFor?: 'CC' | 'VG';
  /** Each guide with its count, commonest first. */
  guides: [string, number][];
}

export interface Figures {
  corpora: CorpusSurvey[];
  /** Table 3, with the distinct test guides that were no guide in training. */
  coverage: (Coverage & { test: string; corpus: string; unseen: string[] })[];
}

export const surveyFolder = (study: string): string => packagePath('results', study, 'statistics');

export const without = (row: object, ...keys: string[]): Cells =>
  Object.fromEntries(Object.entries(row).filter(([key]) => !keys.includes(key)));

export async function writeSurvey(folder: string, { corpora, coverage }: Figures): Promise<void> {
  const tables = {
    guides: corpora.flatMap(({ corpus, guides }) => guides.map(([guide, count]) => ({ corpus, guide, count }))),
    coverage: coverage.map((row) => without(row, 'unseen')),
    'unseen-guides': coverage.flatMap(({ test, corpus, unseen }) => unseen.map((guide) => ({ test, corpus, guide }))),
    corpora: corpora.map(({ guideLengths: [one, two, more], ...row }) => ({
      ...without(row, 'guides'),
      one,
      two,
      more,
    })),
  };
  for (const [name, rows] of Object.entries(tables)) await writeCsv(join(folder, `${name}.csv`), rows);
}

/** Undefined if the folder holds no survey. */
export function readSurvey(folder: string): Figures | undefined {
  if (!existsSync(join(folder, 'corpora.csv'))) return undefined;
  const read = (name: string): Cells[] => readCsv(join(folder, `${name}.csv`), ['test', 'corpus', 'guide']);
  const [guides, unseen] = [read('guides'), read('unseen-guides')];
  const corpora = read('corpora').map(({ one, two, more, ...row }) => ({
    ...row,
    guideLengths: [one, two, more],
    guides: guides.filter(({ corpus }) => corpus === row.corpus).map(({ guide, count }) => [guide, count]),
  }));
  const coverage = read('coverage').map((row) => ({
    ...row,
    unseen: unseen.filter(({ test, corpus }) => test === row.test && corpus === row.corpus).map(({ guide }) => guide),
  }));
  return { corpora, coverage } as unknown as Figures;
}
