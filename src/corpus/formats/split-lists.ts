/** Splits that stand in lists of photos, one a line, as Flickr8k's and Flickr30k Entities' do. */
import { basename, join } from 'node:path';
import { firstLines } from '../../io/lines';
import { filesIn, foldersWithin } from '../photos';
import { IN_TWO_SPLITS } from '../reader';
import { record } from '../report';
import { splitCalled } from '../splits';
import { type CorpusOptions, type Finding, type Split, SPLITS } from '../types';

type SplitLists = { splits: Map<string, Split>; warn(warnings: Finding[]): void };

/** `lists` matches the names of the lists, with the split as its group. A photo in two lists counts as held out. */
export async function readSplitLists(folders: string[], lists: RegExp): Promise<SplitLists> {
  const [splits, repeated, files] = [new Map<string, Split>(), [] as string[], filesIn(folders, lists)];
  for (const split of SPLITS) {
    const path = files.find((file) => splitCalled(lists.exec(basename(file))![1]) === split) ?? '';
    for (const { line, text } of path ? await firstLines(path, Infinity) : []) {
      if ((splits.get(text.trim()) ?? split) !== split) repeated.push(`${text.trim()}, ${basename(path)} line ${line}`);
      splits.set(text.trim(), split);
    }
  }
  return { splits, warn: (warnings) => repeated.forEach((at) => record(warnings, IN_TWO_SPLITS, at)) };
}

/** Flickr8k's lists, from beside a file or beside the photos. Its archive of text unpacks into a folder of its own. */
export function flickr8kLists(folder: string, { photos }: CorpusOptions): Promise<SplitLists> {
  const roots = photos ? [folder, photos, join(photos, '..')] : [folder];
  const folders = roots.flatMap((root) => foldersWithin(root, /^flickr_?8k_text$/i, 1));
  return readSplitLists(folders, /^flickr_8k\.(\w+)images\.txt$/i);
}
