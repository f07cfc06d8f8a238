/** Another system's captions, from a file, as a row of a table. */
import { normalizeGuide } from '../corpus/guides';
import { photoKeys } from '../corpus/ids';
import { UserError } from '../io/errors';
import { type CaptionRow, readCaptionFile } from '../metrics/caption-files';
import { listIds } from '../metrics/items';
import type { TestItem } from './test-items';

/** The file's caption for each item, found by its photo and guide. A caption with no guide serves all of its photo's. */
export async function outsideCaptions(path: string, items: readonly TestItem[]): Promise<string[]> {
  const all = await readCaptionFile(path, { use: 'candidates' });
  const asked = items.map(({ image, imageId }) => ({ image, imageId: imageId?.toString() }));
  const photo = photoKeys(asked, all);
  const keyOf = (photo: string, guide = ''): string => JSON.stringify([photo, normalizeGuide(guide)]);
  const rows = new Map<string, CaptionRow>();
  for (const row of all) {
    const earlier = rows.get(keyOf(photo(row), row.guide));
    const clash = `${earlier?.place} and ${row.place} give one photo and guide two captions`;
    if (earlier && earlier.caption !== row.caption) throw new UserError(`${path}: ${clash}. Keep one.`);
    rows.set(keyOf(photo(row), row.guide), row);
  }
  const found = items.map(
    ({ guide }, at) => rows.get(keyOf(photo(asked[at]), guide)) ?? rows.get(keyOf(photo(asked[at]))),
  );
  const lacking = items.filter((_, index) => !found[index]).map(({ image, guide }) => `${image} with "${guide}"`);
  const advice = `The captions of an "output = T" row list a test's photos and guides`;
  if (lacking.length > 0) throw new UserError(`${path} has no caption for ${listIds(lacking)}. ${advice}.`);
  return found.map((row) => row?.caption ?? '');
}
