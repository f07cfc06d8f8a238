/** The photos and guides that `caption` is asked for. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { checkColumns } from '../../src/corpus/columns';
import { filesIn, foldersWithin, isFolder, PHOTO_EXTENSION, photoFinder } from '../../src/corpus/photos';
import type { CorpusOptions } from '../../src/corpus/types';
import { UserError } from '../../src/io/errors';
import { openCaptionFile } from '../../src/metrics/caption-files';
import { note } from './output';

export interface PairFlags extends Pick<CorpusOptions, 'photos' | 'encoding' | 'columns'> {
  guide?: string[];
  pairs?: string;
}

export interface PhotoAndGuide {
  /** The photo as the user named it. */
  image: string;
  path: string;
  guide: string;
}

function photosAt(path: string): string[] {
  const photos = isFolder(path) ? filesIn(foldersWithin(path, /./, 8), PHOTO_EXTENSION) : [path];
  if (photos.length === 0) throw new UserError(`${path}: there are no photos in this folder.`);
  return photos;
}

export async function pairsOf(named: string[], flags: PairFlags): Promise<PhotoAndGuide[]> {
  const { guide: guides = [''], pairs: table, photos, encoding, columns } = flags;
  const pairs = named.flatMap(photosAt).flatMap((image) => guides.map((guide) => ({ image, path: image, guide })));
  if (table === undefined && pairs.length > 0) return pairs;
  if (table === undefined) throw new UserError('There is nothing to caption. Name a photo, or a table with --pairs.');
  const file = await openCaptionFile(table, { photos, encoding, columns, use: 'pairs' });
  checkColumns([file], columns);
  const [folder, isGuided] = [photos ?? file.folder, file.rows.some(({ guide }) => guide)];
  if (!isGuided && !flags.guide)
    note(`warning: ${table} has no guides. If a column holds them, pass --columns guide=NAME.`);
  const find = photoFinder([folder]);
  const pathOf = (image: string): string =>
    find(image) ?? (!photos && existsSync(image) ? image : resolve(folder, image));
  const asked = file.rows.map(({ image, imageId, id, guide = '' }) => ({ image: (image ?? imageId ?? id)!, guide }));
  const unguided = [...new Set(asked.map(({ image }) => image))].flatMap((image) =>
    guides.map((guide) => ({ image, guide })),
  );
  return [...pairs, ...(isGuided ? asked : unguided).map((pair) => ({ ...pair, path: pathOf(pair.image) }))];
}
