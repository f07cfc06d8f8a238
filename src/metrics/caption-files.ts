/** All the captions of a file or folder, for the commands that may not skip a bad row. */
import { basename } from 'node:path';
import { checkColumns } from '../corpus/columns';
import type { PhotoIds } from '../corpus/ids';
import { openReader } from '../corpus/open';
import type { Reader } from '../corpus/reader';
import { describeFindings, emptyReport } from '../corpus/report';
import type { ReadOptions, Split } from '../corpus/types';
import { UserError } from '../io/errors';

/** A caption, with at least one id. */
export interface CaptionRow extends PhotoIds {
  guide?: string;
  caption: string;
  split?: Split;
  /** Where in its file the caption stands: "line 3", or "entry 3" in JSON. */
  place: string;
}

export interface CaptionFileOptions extends ReadOptions {
  /** Hears of the captions that their format says to leave out. */
  onWarning?: (message: string) => void;
}

export type CaptionFile = Reader & { path: string; rows: CaptionRow[] };

/** The file must have the `required` columns. The others of `options.columns` may be meant for another file. */
export async function readCaptions(
  path: string,
  options: CaptionFileOptions,
  required = options.columns,
): Promise<CaptionFile> {
  const reader = await openReader(path, { use: 'references', ...options });
  checkColumns([{ ...reader, path }], required);
  const file = `${basename(path)} `;
  const onBadRow = (reason: string, place: string): never => {
    throw new UserError(`${path} ${place.replace(file, '')}: ${reason}.`);
  };
  const [rows, report] = [[] as CaptionRow[], { ...emptyReport(), onBadRow }];
  for await (const { place, number, example } of reader.entries(report)) {
    const { id, split } = example;
    const [image, imageId] = [example.image || undefined, example.imageId?.toString()];
    // An accent may be saved in its letter or after it, and is the same word either way.
    const [caption, guide] = [example.caption.normalize(), example.guide?.normalize()];
    rows.push({ id, number, image, imageId, guide, caption, split, place: place.replace(file, '') });
  }
  const leftOut = describeFindings({ ...emptyReport(), skipped: report.skipped });
  const isEmpty = rows.length === 0 || (reader.lacksCaptions && options.use !== 'pairs');
  if (isEmpty) throw new UserError([`${path}: no captions found.`, ...leftOut].join('\n'));
  for (const line of leftOut) options.onWarning?.(`${path}: ${line}`);
  return { ...reader, path, rows };
}

export const readCaptionFile = async (path: string, options: CaptionFileOptions = {}): Promise<CaptionRow[]> =>
  (await readCaptions(path, options)).rows;
