/** The photos and guides that `caption` is asked for. */
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { UserError } from '../../src/io/errors';
import { readTable } from '../../src/io/tables';

export interface PairFlags {
  guide?: string[];
  pairs?: string;
  photos?: string;
  encoding?: string;
}

export interface PhotoAndGuide {
  /** The photo as the user named it. */
  image: string;
  path: string;
  guide: string;
}

export async function pairsOf(
  photos: string[],
  { guide: guides = [''], pairs: table, photos: folder, encoding }: PairFlags,
): Promise<PhotoAndGuide[]> {
  const pairs = photos.flatMap((image) => guides.map((guide) => ({ image, path: image, guide })));
  if (table !== undefined)
    for await (const { line, cells } of readTable(table, { columns: ['image', 'guide'], encoding })) {
      const { image, guide } = cells;
      if (!image) throw new UserError(`${table} line ${line}: the "image" cell is empty.`);
      const beside = resolve(folder ?? dirname(table), image);
      pairs.push({ image, guide, path: folder || existsSync(beside) ? beside : image });
    }
  if (pairs.length === 0) throw new UserError('There is nothing to caption. Name a photo, or a table with --pairs.');
  return pairs;
}
