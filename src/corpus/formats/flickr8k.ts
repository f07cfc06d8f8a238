/** Flickr8k's `name.jpg#n TAB caption` file, and its three lists of photos. */
import { basename, join } from 'node:path';
import { readLines } from '../../io/lines';
import { tabCells } from '../../io/records';
import { filesIn, foldersWithin } from '../photos';
import { IN_TWO_SPLITS } from '../reader';
import { record } from '../report';
import { type CorpusOptions, type ReadReport, type Split, SPLITS } from '../types';
import type { Rows } from './table';

/** `kite.jpg#0`, Flickr8k-CN's `kite.jpg#zhc#0`, or a bare file name before a space; and then the caption. */
const TOKEN_LINE = /^\s*"?(?:([^\t]+?)(?:#[a-z]+)?#\d+"?(?:[\t ,;]|$)|([^\s,;|]+\.(?:jpe?g|png)) (?=[^\s,;|]))(.*)$/is;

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
  const files = filesIn(folders, /\.txt$/i);
  for (const split of SPLITS) {
    const path = files.find((file) => isList(basename(file), split));
    for await (const { line, text } of path ? readLines(path) : []) {
      const image = text.trim();
      if (image === '') continue;
      if ((lists.splits.get(image) ?? split) !== split)
        lists.repeated.push(`${image}, ${basename(path!)} line ${line}`);
      lists.splits.set(image, split);
    }
  }
  return lists;
}

/** Flickr8k's lists, from beside a file or beside the photos. */
export function flickr8kLists(folder: string, { photos }: CorpusOptions): Promise<SplitLists> {
  const roots = photos ? [folder, photos, join(photos, '..')] : [folder];
  const folders = roots.flatMap((root) => foldersWithin(root, FLICKR8K_TEXT_FOLDER, 1));
  return readSplitLists(folders, (name, split) => name.toLowerCase() === `flickr_8k.${split}images.txt`);
}

export function reportRepeats({ repeated }: SplitLists, report: ReadReport): void {
  for (const place of repeated) record(report.warnings, IN_TWO_SPLITS, place);
}

export const isTokenFile = (lines: string[]): boolean =>
  2 * lines.filter((line) => TOKEN_LINE.test(line)).length >= lines.length;

export function tokenRows(path: string, { encoding }: CorpusOptions): Rows {
  return {
    format: 'Flickr8k',
    async *read(report) {
      for await (const { line, text } of readLines(path, encoding)) {
        if (/^[\s,;]*$/.test(text)) continue;
        const place = `${basename(path)} line ${line}`;
        const [, key, image = key, rest = ''] = TOKEN_LINE.exec(text) ?? [];
        const [caption, ...more] = tabCells(rest.trim());
        if (image === undefined) yield { place, fields: 'expected "photo.jpg#0", a tab and a caption' };
        else if (more.some(Boolean)) yield { place, fields: 'a third column, or a tab inside the caption' };
        else if (image.startsWith(ORPHAN)) record(report.skipped, 'the id names no photo', place);
        else yield { place, fields: { image, caption } };
      }
    },
  };
}
