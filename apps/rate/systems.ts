/** The systems that a round can cover: rows of a study's tables, and files of captions. */
import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { photosIn } from '../../src/corpus/photos';
import type { Corpus, CorpusOptions } from '../../src/corpus/types';
import { readCsv } from '../../src/io/csv';
import { UserError } from '../../src/io/errors';
import { readTable } from '../../src/io/tables';
import { readCaptions } from '../../src/metrics/caption-files';
import { openStudyCorpus } from '../../src/study/corpora';
import { captionsFile, ratedTests } from '../../src/study/rows';
import { notAmong } from '../../src/io/arguments';
import type { Study } from '../../src/study/types';
import type { System } from './round';

export async function savedCaptions(
  results: string,
  table: string,
  system: string,
  test: string,
): Promise<(System['captions'][number] & { corpus: string })[]> {
  const captions = [];
  const path = join(results, `${captionsFile(table, system, test)}.csv`);
  for await (const { cells } of readTable(path, { columns: ['corpus', 'image', 'guide', 'caption'] }))
    captions.push(cells);
  return captions;
}

/** By default every row of the tables that have human columns, on the tests that people rate. */
export async function systemsOfStudy(
  study: Study,
  results: string,
  chosen: { table?: string[]; system?: string[] },
): Promise<System[]> {
  const made = Object.keys(study.tables).filter((table) => existsSync(join(results, `${table}.csv`)));
  const tables = chosen.table ?? made.filter((table) => study.tables[table].human);
  const absent = tables.find((table) => !made.includes(table));
  if (absent !== undefined) throw new UserError(`In ${results} ${notAmong(absent, made, 'table')}`);
  const rows = tables.flatMap((table) =>
    readCsv(join(results, `${table}.csv`)).map(({ system, test }) => ({
      table,
      system: String(system),
      test: String(test),
    })),
  );
  if (rows.length === 0)
    throw new UserError(
      `${results} has no table with human columns. Run the study first, or name a table with --table.`,
    );
  const names = [...new Set(rows.map(({ system }) => system))];
  const unknown = chosen.system?.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new UserError(`In ${results} ${notAmong(unknown, names, 'system')}`);

  const [systems, corpora] = [[] as System[], new Map<string, Corpus>()];
  for (const row of rows.filter(({ system }) => chosen.system?.includes(system) ?? true)) {
    const tests = ratedTests(study.tables[row.table], row);
    for (const test of tests.length > 0 ? tests : [row.test]) {
      const captions = await savedCaptions(results, row.table, row.system, test);
      const photo = async (image: string): Promise<Buffer> => {
        const { corpus } = captions.find((each) => each.image === image) ?? captions[0];
        if (!corpora.has(corpus)) corpora.set(corpus, await openStudyCorpus(study, corpus));
        return (corpora.get(corpus) as Corpus).photo(image);
      };
      systems.push({ ...row, test, captions, photo });
    }
  }
  return systems;
}

/** A table with the columns image, guide and caption. Its photos are beside it, or in `photos`. */
export async function systemOfFile(path: string, { photos, encoding, columns }: CorpusOptions): Promise<System> {
  const { rows, photo, folder } = await readCaptions(path, { photos, encoding, columns, use: 'candidates' });
  const captions = rows.map(({ image, imageId, id, guide, caption, place }) => {
    if (!guide)
      throw new UserError(`${path} ${place}: no guide. Raters judge a caption by its guide, so give a "guide" column.`);
    return { image: String(image ?? imageId ?? id), guide, caption };
  });
  return { system: parse(path).name, captions, photo: photo ?? photosIn([photos ?? folder]) };
}
