/** The columns of Tables 4 to 6 that people fill. `rate` keeps their ratings in the results folder, as human-ratings.csv. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readCsv } from '../io/csv';
import { fingerprint } from '../io/fingerprint';
import { HUMAN_SCORES } from '../metrics/human';
import type { Cells } from './table-files';

export const HUMAN_RATINGS = 'human-ratings';
const NOT_RATED = 'not rated';

/** Names the captions that were rated, so that a retrained system does not inherit the ratings of the old one. */
export function captionsName(captions: readonly { image: string; guide: string; caption: string }[]): string {
  return `set-${fingerprint(captions.map(({ image, guide, caption }) => [image, guide, caption].map((text) => text.trim())))}`;
}

export function readHumanRatings(out: string): Cells[] {
  const path = join(out, `${HUMAN_RATINGS}.csv`);
  return existsSync(path) ? readCsv(path) : [];
}

/** A row that is rated on its own test has every score, as in Table 5; on another test, the average, as in Table 4. */
export function humanCells(ownTest: unknown, test: string, rating: Cells | undefined): Cells {
  const own = test === ownTest;
  const columns = (own ? HUMAN_SCORES : ['human']).flatMap((score) =>
    rating ? ['', '_low', '_high', '_alpha'].map((end) => score + end) : score,
  );
  return Object.fromEntries(
    columns.map((column) => [own ? column : `${test}_${column}`, rating ? rating[column] : NOT_RATED]),
  );
}
