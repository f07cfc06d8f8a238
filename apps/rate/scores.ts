/** From a round's answers to each system's scores, and into the human columns of a study's tables. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readCsv } from '../../src/io/csv';
import { UserError } from '../../src/io/errors';
import { humanScores } from '../../src/metrics/human';
import {
  captionsName,
  HUMAN_RATINGS,
  PARTIAL,
  readHumanRatings,
  withoutEmptyMarks,
  withRating,
} from '../../src/study/human-columns';
import { type Cells, writeTable } from '../../src/study/table-files';
import { type Answer, raterKey } from './answers';
import { RATERS_PER_ITEM, type Round } from './round';
import { savedCaptions } from './systems';

export interface Progress {
  /** How many ratings the items take, and how many of those they lack. One item's surplus makes up for no other. */
  wanted: number;
  missing: number;
  /** The round's raters, with the items that they were given and have `done`, and then anyone else who answered. */
  raters: { rater: string; ratings: number; done: number; wanted: number }[];
}

function answersByItem(
  { items }: Round,
  answers: readonly Answer[],
): Map<string, { image: string; ratings: Answer[] }> {
  const rated = new Map(items.map(({ id, image }) => [id, { image, ratings: [] as Answer[] }]));
  for (const answer of answers) rated.get(answer.item)?.ratings.push(answer);
  return rated;
}

function shortfall(items: readonly { ratings: Answer[] }[]): Omit<Progress, 'raters'> {
  const missing = items.reduce((sum, { ratings }) => sum + Math.max(0, RATERS_PER_ITEM - ratings.length), 0);
  return { wanted: RATERS_PER_ITEM * items.length, missing };
}

export function roundProgress(round: Round, answers: readonly Answer[]): Progress {
  const raters = new Map(round.raters.map((rater) => [raterKey(rater), { rater, answered: new Set<string>() }]));
  for (const { rater, item } of answers) {
    const known = raters.get(raterKey(rater)) ?? { rater, answered: new Set() };
    raters.set(raterKey(rater), known);
    known.answered.add(item);
  }
  return {
    ...shortfall([...answersByItem(round, answers).values()]),
    raters: [...raters.values()].map(({ rater, answered }) => {
      const own = round.items.filter((item) => item.raters.includes(rater));
      return {
        rater,
        ratings: answered.size,
        done: own.filter(({ id }) => answered.has(id)).length,
        wanted: own.length,
      };
    }),
  };
}

export function roundScores(round: Round, answers: readonly Answer[]): Cells[] {
  const rated = answersByItem(round, answers);
  return round.systems.map(({ items, captions, ...name }) => {
    const own = [...new Set(items)].flatMap((id) => rated.get(id) ?? []);
    const { wanted, missing } = shortfall(own);
    const mark = missing > 0 ? { [PARTIAL]: `${wanted - missing} of ${wanted} ratings` } : {};
    return { ...name, items: own.length, ...humanScores(own), ...mark, captions };
  });
}

/**
 * A system that nobody has scored yet stays "not rated". Running the study again keeps what is filled in here. Partial
 * scores do not take the place of scores from more ratings, unless `replace`.
 */
export async function fillTables(results: string, scores: readonly Cells[], replace = false): Promise<void> {
  if (!existsSync(join(results, 'manifest.json')))
    throw new UserError(`${results} holds no study's results: it has no manifest.json. No table was changed.`);
  const absent = scores.find(({ table }) => table && !existsSync(join(results, `${table}.csv`)));
  if (absent)
    throw new UserError(`${results} has no ${absent.table}.csv, which this round rates. No table was changed.`);
  const [rated, earlier] = [scores.filter(({ human }) => human !== undefined), readHumanRatings(results)];
  for (const { system, captions, ratings, [PARTIAL]: partial } of replace ? [] : rated) {
    const fuller = earlier.find((each) => each.captions === captions && Number(each.ratings) > Number(ratings));
    if (partial && fuller)
      throw new UserError(
        `${results} scores "${system}" by ${fuller.ratings} ratings, and this round has only ${partial}. ` +
          'No table was changed. Finish the round, or give --replace.',
      );
  }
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
      rows.map((row) => (isRated(row) ? withRating(row, test, rating) : row)),
    );
  }
  const others = earlier.filter(({ captions }) => rated.every((rating) => rating.captions !== captions));
  if (rated.length > 0) await writeTable(results, HUMAN_RATINGS, [...others, ...rated]);
  for (const [table, rows] of tables) await writeTable(results, table, withoutEmptyMarks(rows));
}
