/** Another system's captions, from a file, as a row of a table. */
import { basename } from 'node:path';
import { normalizeGuide } from '../corpus/guides';
import { UserError } from '../io/errors';
import { readCaptionFile } from '../metrics/caption-files';
import { listIds } from '../metrics/items';
import type { TestItem } from './test-items';

/** The file's caption for each item, found by its photo and guide. A caption with no guide serves all of its photo's. */
export async function outsideCaptions(path: string, items: readonly TestItem[]): Promise<string[]> {
  const keyOf = (photo: unknown, guide = ''): string => JSON.stringify([String(photo), normalizeGuide(guide)]);
  const rows = new Map<string, { caption: string; place: string }>();
  for (const row of await readCaptionFile(path)) {
    const key = keyOf(row.image ?? row.imageId ?? row.id, row.guide);
    const earlier = rows.get(key);
    if (earlier && earlier.caption !== row.caption)
      throw new UserError(
        `${path}: ${earlier.place} and ${row.place} give one photo and guide two captions. Keep one.`,
      );
    rows.set(key, row);
  }
  const found = items.map(({ image, imageId = image, guide }) =>
    [guide, '']
      .flatMap((text) => [image, basename(image), imageId].flatMap((photo) => rows.get(keyOf(photo, text)) ?? []))
      .at(0),
  );
  const lacking = items.filter((_, index) => !found[index]).map(({ image, guide }) => `${image} with "${guide}"`);
  if (lacking.length > 0)
    throw new UserError(
      `${path} has no caption for ${listIds(lacking)}. The captions of an "output = T" row list a test's photos and guides.`,
    );
  return found.map((row) => row?.caption ?? '');
}
