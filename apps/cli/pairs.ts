/** The photos and guides that `caption` is asked for. */
import { resolve } from 'node:path';
import { PHOTO_EXTENSION } from '../../src/corpus/ids';
import { filesIn, foldersWithin, isFolder, photoFinder, statOf } from '../../src/corpus/photos';
import type { CorpusOptions } from '../../src/corpus/types';
import { UserError } from '../../src/io/errors';
import { readCaptions } from '../../src/metrics/caption-files';
import { note } from './output';

export interface PairFlags extends Pick<CorpusOptions, 'photos' | 'encoding' | 'columns'> {
  guide?: string[];
  pairs?: string;
}

/** `image` is the photo as the user named it. */
export type PhotoAndGuide = Record<'image' | 'path' | 'guide', string>;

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
  const { rows, folder } = await readCaptions(table, { photos, encoding, columns, use: 'pairs' });
  const find = photoFinder([photos ?? folder]);
  const pairOf = (image: string, guide = ''): PhotoAndGuide => {
    return { image, guide, path: find(image) ?? (!photos && statOf(image) ? image : resolve(photos ?? folder, image)) };
  };
  const images = rows.map(({ image, imageId, id }) => (image ?? imageId ?? id)!);
  if (rows.some(({ guide }) => guide)) return [...pairs, ...rows.map(({ guide }, at) => pairOf(images[at], guide))];
  if (!flags.guide) note(`warning: ${table} has no guides. If a column holds them, pass --columns guide=NAME.`);
  return [...pairs, ...[...new Set(images)].flatMap((image) => guides.map((guide) => pairOf(image, guide)))];
}
