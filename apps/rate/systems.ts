/** The systems that a round can cover: rows of a study's tables, and files of captions. */
import { existsSync } from 'node:fs';
import { extname, join, resolve, sep } from 'node:path';
import { normalizeGuide } from '../../src/corpus/guides';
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
import { plainCaption, type System } from './round';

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

/** The shortest end of each path that tells it from the others, without the extension if it can be. */
function systemNames(paths: readonly string[]): string[] {
  const endsOf = (path: string): string[] => {
    const parts = resolve(path).split(sep);
    return parts.flatMap((_, depth) => {
      const end = parts.slice(-1 - depth).join('/');
      return [end.slice(0, end.length - extname(end).length), end];
    });
  };
  return paths.map((path, index) => {
    const taken = paths.filter((_, other) => other !== index).flatMap(endsOf);
    const name = endsOf(path).find((end) => !taken.includes(end));
    if (name === undefined) throw new UserError(`${path} is given twice. Each --captions is a system of its own.`);
    return name;
  });
}

/** Tables with the columns image, guide and caption. A table's photos are beside it, or in `photos`. */
export async function systemsOfFiles(
  paths: readonly string[],
  { photos, encoding, columns }: CorpusOptions,
): Promise<System[]> {
  const systems = [];
  for (const [index, system] of systemNames(paths).entries()) {
    const path = paths[index];
    const { rows, photo, folder } = await readCaptions(path, { photos, encoding, columns, use: 'candidates' });
    const captions = rows.map(({ image, imageId, id, guide, caption, place }) => {
      if (!guide)
        throw new UserError(
          `${path} ${place}: no guide. Raters judge a caption by its guide, so give a "guide" column.`,
        );
      return { image: String(image ?? imageId ?? id), guide, caption, place: `${path} ${place}` };
    });
    systems.push({ system, captions, photo: photo ?? photosIn([photos ?? folder]) });
  }
  return systems;
}

/** What would make a comparison of these systems say less than it seems to. */
export function doubtsAbout(systems: readonly System[]): string[] {
  const doubts: string[] = [];
  const asked = systems.map(({ system, captions }) => {
    const seen = new Map<string, string[]>();
    for (const { image, guide, caption, place = `"${system}"` } of captions) {
      const [key, plain] = [JSON.stringify([image, normalizeGuide(guide)]), plainCaption(caption)];
      const [earlier = [], subject] = [seen.get(key), `caption of ${image} for "${guide}"`];
      if (earlier.includes(plain)) doubts.push(`${place}: the ${subject} is repeated. It counts once.`);
      else if (!plain) doubts.push(`${place}: the ${subject} is empty. Raters will judge it as it is.`);
      else if (earlier.length > 0) doubts.push(`${place}: this is a further ${subject}. Each of them is rated.`);
      seen.set(key, [...earlier, plain]);
    }
    return seen;
  });
  const apart = systems.filter(
    (_, own) =>
      systems.length > 1 &&
      ![...asked[own].keys()].some((key) => asked.some((others, other) => other !== own && others.has(key))),
  );
  return [
    ...apart.map(
      ({ system, test }) =>
        `"${system}"${test ? ` on ${test}` : ''} has no guide in common with another system on any photo, so its scores cannot be compared with theirs.`,
    ),
    ...doubts,
  ];
}
