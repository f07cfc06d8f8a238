/** The columns of Tables 4 to 6 that people fill. `rate` keeps their ratings in the results folder, as human-ratings.csv. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readCsv } from '../io/csv';
import { fingerprint } from '../io/fingerprint';
import { HUMAN_SCORES } from '../metrics/human';
import type { Cells } from './types';

export const HUMAN_RATINGS = 'human-ratings';
/** The column that marks scores whose round lacks ratings, as in "4 of 60 ratings". */
export const PARTIAL = 'human_partial';
const NOT_RATED = 'not rated';

/** Names the captions that were rated, so that a retrained system does not inherit the ratings of the old one. */
export function captionsName(captions: readonly { image: string; guide: string; caption: string }[]): string {
  return `set-${fingerprint(captions.map(({ image, guide, caption }) => [image, guide, caption].map((text) => text.trim())))}`;
}

export function readHumanRatings(out: string): Cells[] {
  const path = join(out, `${HUMAN_RATINGS}.csv`);
  return existsSync(path) ? readCsv(path) : [];
}

const columnOn = (ownTest: unknown, test: string, name: string): string =>
  test === ownTest ? name : `${test}_${name}`;

/** A row that is rated on its own test has every score, as in Table 5; on another test, the average, as in Table 4. */
export function humanCells(ownTest: unknown, test: string, rating: Cells | undefined): Cells {
  const columns = (test === ownTest ? HUMAN_SCORES : ['human']).flatMap((score) =>
    rating ? ['', '_low', '_high', '_alpha'].map((end) => score + end) : score,
  );
  if (rating?.[PARTIAL]) columns.push(PARTIAL);
  return Object.fromEntries(columns.map((name) => [columnOn(ownTest, test, name), rating ? rating[name] : NOT_RATED]));
}

/** A table's row with this rating in place of an earlier one, and of its mark. */
export function withRating(row: Cells, test: string, rating: Cells): Cells {
  return { ...row, ...humanCells(row.test, test, rating), [columnOn(row.test, test, PARTIAL)]: rating[PARTIAL] };
}

/** A table whose rounds are all finished has no column of marks. */
export function withoutEmptyMarks(rows: readonly Cells[]): Cells[] {
  const isKept = (column: string): boolean => !column.endsWith(PARTIAL) || rows.some((row) => row[column]);
  return rows.map((row) => Object.fromEntries(Object.entries(row).filter(([column]) => isKept(column))));
}
