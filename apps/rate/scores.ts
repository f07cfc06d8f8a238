/** From a round's answers to each system's scores, and into the human columns of a study's tables. */
import { join } from 'node:path';
import { readCsv } from '../../src/io/csv';
import { UserError } from '../../src/io/errors';
import { humanScores } from '../../src/metrics/human';
import { captionsName, HUMAN_RATINGS, humanCells, readHumanRatings } from '../../src/study/human-columns';
import { type Cells, writeTable } from '../../src/study/table-files';
import type { Answer } from './answers';
import type { Round } from './round';
import { savedCaptions } from './systems';

export function roundScores({ items, systems }: Round, answers: readonly Answer[]): Cells[] {
  const rated = new Map(items.map(({ id, image }) => [id, { image, ratings: [] as Answer[] }]));
  for (const answer of answers) rated.get(answer.item)?.ratings.push(answer);
  return systems.map(({ items: own, captions, ...name }) => ({
    ...name,
    items: own.length,
    ...humanScores(own.flatMap((id) => rated.get(id) ?? [])),
    captions,
  }));
}

/** A system that nobody has scored yet stays "not rated". Running the study again keeps what is filled in here. */
export async function fillTables(results: string, scores: readonly Cells[]): Promise<void> {
  const rated = scores.filter(({ human }) => human !== undefined);
  const tables = new Map<string, Cells[]>();
  for (const rating of rated.filter(({ table }) => table)) {
    const [table, system, test] = [rating.table, rating.system, rating.test].map(String);
    if (captionsName(await savedCaptions(results, table, system, test)) !== rating.captions)
      throw new UserError(
        `In ${results}, the captions of "${system}" on ${test} are not those that were rated. No table was changed.`,
      );
    const rows = tables.get(table) ?? readCsv(join(results, `${table}.csv`));
    const isRated = (row: Cells): boolean => row.system === system && (row.test === test || `${test}_human` in row);
    tables.set(
      table,
      rows.map((row) => (isRated(row) ? { ...row, ...humanCells(row.test, test, rating) } : row)),
    );
  }
  const others = readHumanRatings(results).filter(({ captions }) =>
    rated.every((rating) => rating.captions !== captions),
  );
  if (rated.length > 0) await writeTable(results, HUMAN_RATINGS, [...others, ...rated]);
  for (const [table, rows] of tables) await writeTable(results, table, rows);
}
