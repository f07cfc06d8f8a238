/** Flickr8k's `name.jpg#n TAB caption` file, and its three lists of photos. */
import { basename, dirname, join } from 'node:path';
import { readLines } from '../../io/lines';
import { tabCells } from '../../io/records';
import { foldersWithin, listFolder, PHOTO_EXTENSION, photosIn } from '../photos';
import { IN_TWO_SPLITS, type Reader } from '../reader';
import { record } from '../report';
import { DEV_AND_TEST } from '../splits';
import { type CorpusOptions, type ReadReport, type Split, SPLITS } from '../types';

export const FLICKR8K_LINE = /^([^\t]+)#\d+[ "]*\t(.*)$/s;

/** The release has five captions for this photo, and not the photo. Copies spell it with and without a final ".1". */
const ORPHAN = '2258277193_586949ec62.jpg';

/** The official archive of text unpacks into a folder of its own, beside that of the photos. */
const FLICKR8K_TEXT_FOLDER = /^flickr_?8k_text$/i;

export interface SplitLists {
  splits: Map<string, Split>;
  /** Photos that two lists name. Each counts as held out. */
  repeated: string[];
}

/** Reads lists of photos, one a line. `isList` picks a split's list among the names of the files in `folders`. */
export async function readSplitLists(
  folders: string[],
  isList: (name: string, split: Split) => boolean,
): Promise<SplitLists> {
  const lists: SplitLists = { splits: new Map(), repeated: [] };
  const names = await Promise.all(folders.map((folder) => listFolder(folder).catch(() => [])));
  for (const split of SPLITS) {
    const [path] = folders.flatMap((folder, index) =>
      names[index].filter((name) => isList(name, split)).map((name) => join(folder, name)),
    );
    for await (const { line, text } of path ? readLines(path) : []) {
      const image = text.trim();
      if (image === '') continue;
      if ((lists.splits.get(image) ?? split) !== split) lists.repeated.push(`${image}, ${basename(path)} line ${line}`);
      lists.splits.set(image, split);
    }
  }
  return lists;
}

/** Flickr8k's lists, from beside a file or beside the photos. */
export async function flickr8kLists(folder: string, { photos }: CorpusOptions): Promise<SplitLists> {
  const roots = photos ? [folder, photos, join(photos, '..')] : [folder];
  const folders = await Promise.all(roots.map((root) => foldersWithin(root, FLICKR8K_TEXT_FOLDER, 1)));
  return readSplitLists(folders.flat(), (name, split) => name.toLowerCase() === `flickr_8k.${split}images.txt`);
}

export function reportRepeats({ repeated }: SplitLists, report: ReadReport): void {
  for (const place of repeated) record(report.warnings, IN_TWO_SPLITS, place);
}

export async function flickr8kReader(path: string, options: CorpusOptions): Promise<Reader> {
  const [folder, name] = [dirname(path), basename(path)];
  const lists = await flickr8kLists(folder, options);
  return {
    format: 'Flickr8k',
    heldOut: lists.splits.size > 0 ? undefined : DEV_AND_TEST,
    photo: photosIn([options.photos ?? (FLICKR8K_TEXT_FOLDER.test(basename(folder)) ? dirname(folder) : folder)]),
    async *entries(report) {
      reportRepeats(lists, report);
      for await (const { line, text } of readLines(path, options.encoding)) {
        if (text.trim() === '') continue;
        const place = `${name} line ${line}`;
        const [, image, caption] = FLICKR8K_LINE.exec(tabCells(text).join('\t')) ?? [];
        if (image === undefined) record(report.skipped, 'not of the form "name.jpg#n TAB caption"', place);
        else if (image.startsWith(ORPHAN) || !PHOTO_EXTENSION.test(image)) {
          record(report.skipped, 'the id names no photo', place);
        } else yield { place, example: { image, caption, split: lists.splits.get(image) } };
      }
    },
  };
}
