/** A survey as four tables. They hold guides and counts, and no caption. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../io/paths';
import { readTable, writeCsv } from '../io/tables';
import type { CorpusSurvey, Survey } from './survey';

type Figures = Omit<Survey, 'origin'>;

const COLUMNS = {
  corpora: [
    'corpus',
    'standsFor',
    'images',
    'examples',
    'uniqueGuides',
    'uniqueTokens',
    'guideEntropy',
    'one',
    'two',
    'more',
  ],
  guides: ['corpus', 'guide', 'count'],
  coverage: ['test', 'corpus', 'uniqueGuides', 'guidesSeen', 'uniqueTokens', 'tokensSeen'],
  'unseen-guides': ['test', 'corpus', 'guide'],
};
type Table = keyof typeof COLUMNS;

export function surveyFolder(study: string): string {
  return packagePath('results', study, 'statistics');
}

export async function writeSurvey(folder: string, { corpora, coverage }: Figures): Promise<void> {
  const write = (table: Table, rows: object[]): Promise<void> =>
    writeCsv(join(folder, `${table}.csv`), rows, COLUMNS[table]);
  await write(
    'guides',
    corpora.flatMap(({ corpus, guides }) => guides.map(([guide, count]) => ({ corpus, guide, count }))),
  );
  await write('coverage', coverage);
  await write(
    'unseen-guides',
    coverage.flatMap(({ test, corpus, unseen }) => unseen.map((guide) => ({ test, corpus, guide }))),
  );
  await write(
    'corpora',
    corpora.map(({ guideLengths: [one, two, more], ...rest }) => ({ ...rest, one, two, more })),
  );
}

/** Undefined if the folder holds no survey. */
export async function readSurvey(folder: string): Promise<Figures | undefined> {
  if (!existsSync(join(folder, 'corpora.csv'))) return undefined;
  const read = async (table: Table): Promise<Record<string, string>[]> => {
    const [rows, names]: [Record<string, string>[], string[]] = [[], COLUMNS[table]];
    for await (const { cells } of readTable(join(folder, `${table}.csv`), {
      columns: names.map((name) => name.toLowerCase()),
    })) {
      rows.push(Object.fromEntries(names.map((name) => [name, cells[name.toLowerCase()]])));
    }
    return rows;
  };
  const [guides, unseen] = [await read('guides'), await read('unseen-guides')];
  return {
    corpora: (await read('corpora')).map((row) => ({
      corpus: row.corpus,
      standsFor: (row.standsFor || undefined) as CorpusSurvey['standsFor'],
      images: Number(row.images),
      examples: Number(row.examples),
      uniqueGuides: Number(row.uniqueGuides),
      uniqueTokens: Number(row.uniqueTokens),
      guideEntropy: Number(row.guideEntropy),
      guideLengths: [Number(row.one), Number(row.two), Number(row.more)],
      guides: guides.filter(({ corpus }) => corpus === row.corpus).map(({ guide, count }) => [guide, Number(count)]),
    })),
    coverage: (await read('coverage')).map((row) => ({
      test: row.test,
      corpus: row.corpus,
      uniqueGuides: Number(row.uniqueGuides),
      guidesSeen: Number(row.guidesSeen),
      uniqueTokens: Number(row.uniqueTokens),
      tokensSeen: Number(row.tokensSeen),
      unseen: unseen.filter(({ test, corpus }) => test === row.test && corpus === row.corpus).map(({ guide }) => guide),
    })),
  };
}
