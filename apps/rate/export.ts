/** The files that take a round elsewhere: its forms and items for raters, and its ratings for analysis. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../../src/io/atomic';
import { writeCsv } from '../../src/io/csv';
import { QUESTIONS } from '../../src/metrics/human';
import type { Answer } from './answers';
import { formHtml } from './form';
import { type Item, photoPath, type Round } from './round';

/** Writes each rater's form, and items.csv. Resolves to their paths. */
export async function exportRound(folder: string, round: Round, answers: readonly Answer[]): Promise<string[]> {
  const embedded = (item: Item): string => `data:image/jpeg;base64,${readFileSync(photoPath(folder, item), 'base64')}`;
  const forms = round.raters.map((rater, index) =>
    join(folder, `form-${index + 1}-${rater.replace(/[^\p{L}\p{N}]+/gu, '-')}.html`),
  );
  for (const [index, rater] of round.raters.entries())
    await writeAtomically(forms[index], formHtml(round, rater, answers, false, embedded));
  const items = round.items.map(({ id, photo, guide, caption }) => ({
    round: round.id,
    item: id,
    photo: `photos/${photo}`,
    guide,
    caption,
  }));
  await writeCsv(join(folder, 'items.csv'), items);
  return [...forms, join(folder, 'items.csv')];
}

/** Every answer beside its item, as a table that `rate import` reads. */
export function writeRatings(folder: string, round: Round, answers: readonly Answer[]): Promise<void> {
  const items = new Map(round.items.map((item) => [item.id, item]));
  return writeCsv(
    join(folder, 'ratings.csv'),
    answers.map((answer) => ({ ...items.get(answer.item), ...answer, round: round.id })),
    ['round', 'item', 'image', 'guide', 'caption', 'rater', ...QUESTIONS.map(({ name }) => name)],
  );
}
