/** Rows with named fields, from a table or from JSON, as examples. */
import { basename, dirname } from 'node:path';
import { UserError } from '../../io/errors';
import { isObject, type JsonObject, textOf } from '../../io/json';
import { splitLine } from '../../io/records';
import { DELIMITERS, type Header, noColumn, readFields } from '../../io/tables';
import { captionsIn, type Layout, layoutOf, namesIn, plainColumns, valueAt } from '../columns';
import { isUrl, PHOTO_EXTENSION } from '../ids';
import type { Reader } from '../reader';
import { emptyReport, type Reading, record, reject } from '../report';
import { DEV_AND_TEST, heldOutOf, splitCalled, splitInName } from '../splits';
import type { Example, ReadOptions } from '../types';
import { downloadedPhotos } from './img2dataset';
import { flickr8kLists } from './split-lists';

/** A row's fields, or the reason why it has none. */
export type Row = { place: string; fields: JsonObject | string; labels?: Example['labels'] };

export interface Rows extends Omit<Reader, 'entries' | 'folder'> {
  /** True if the file's name gives its split. */
  isOneSplit?: boolean;
  read(report: Reading): AsyncIterable<Row>;
}

/** How many rows are read to learn the fields, whether there are splits, and whether the photos are URLs. */
const OPENING_ROWS = 1000;
const LATE_SPLIT = `the split is ignored, since the first ${OPENING_ROWS} rows name none`;

export function tableRows(path: string, header: Header, { encoding }: ReadOptions): Rows {
  return { format: 'table', fields: header.names, read: () => readFields(path, header, encoding) };
}

/** A table with no header, if its opening lines show what its columns are. */
export function headlessRows(path: string, lines: string[], options: ReadOptions): Rows | undefined {
  const line = Number(lines.length > 1 && /^sep=.$/.test(lines[0]));
  return DELIMITERS.flatMap((delimiter) => {
    const rows = lines.slice(line).map((text) => splitLine(text, delimiter) ?? []);
    const [guessed, names] = [plainColumns(rows, options), rows[0].map((_, at) => String(at + 1))];
    const header = { line, delimiter, names, required: [guessed?.image, guessed?.caption], optional: [] };
    return guessed ? { ...tableRows(path, header, options), format: 'table with no header', guessed } : [];
  })[0];
}

/** A cell as text. Hugging Face keeps a photo as `{ path, bytes }`. */
function cellOf(fields: JsonObject, name?: string): string | undefined {
  if (name === undefined) return undefined;
  const value = fields[name] ?? valueAt(fields, name);
  return textOf(isObject(value) ? value.path : value).trim() || undefined;
}

function checkedLayout(path: string, rows: Rows, opening: JsonObject[], options: ReadOptions): Layout {
  const { fields: names = [], guessed } = rows;
  const { photo, id, caption } = layoutOf(names, options, guessed);
  // A column of file names is the photos', whatever it is called.
  const isPhoto = (text = ''): boolean => PHOTO_EXTENSION.test(text);
  const arePhotos = (name: string): boolean => opening.length > 0 && opening.every((row) => isPhoto(cellOf(row, name)));
  const image = photo[0] === id[0] ? names.find((name) => !isPhoto(name) && arePhotos(name)) : undefined;
  const layout = layoutOf(names, options, { image, ...guessed });
  const lacking = caption.length === 0 && options.use !== 'pairs' ? 'caption' : layout.photo.length === 0 && 'image';
  const advice = `Name it with --columns ${lacking}=NAME; where there is no header, NAME is its number`;
  if (lacking) throw new UserError(`${path}: ${noColumn(options.columns?.[lacking] ?? lacking, names)}. ${advice}.`);
  if (options.use === 'pairs' || options.columns?.caption || !/\.\D+$/.test(caption[1] ?? '')) return layout;
  throw new UserError(`${path} has captions in ${caption.join(', ')}. Choose, as in --columns caption=${caption[0]}.`);
}

type Said = Omit<Example, 'caption' | 'split'> & { number?: string; split?: string; captions: string[] };

/** What a row says, or the reason why it cannot be used. */
function rowOf(fields: JsonObject, layout: Layout, { use }: ReadOptions): Said | string {
  const cell = (role: keyof Layout): string | undefined => cellOf(fields, layout[role][0]);
  // Flickr8k's "a.jpg#0" numbers a caption of the photo a.jpg.
  const [key, photo = cell('image')] = /^(.+\.(?:jpe?g|png))(?:#[a-z]+)?#\d+$/i.exec(cell('image') ?? '') ?? [];
  const [id, number, ownId] = [cell('id') ?? key, cell('number'), fields[layout.image_id[0]]];
  const imageId = typeof ownId === 'number' ? ownId : cell('image_id');
  const image = photo ?? (imageId === undefined ? cell('url') : undefined) ?? '';
  const name = image || (imageId ?? (use || layout.photo.length === 1 ? id : undefined));
  const values = use === 'pairs' ? [''] : layout.caption.map((field) => valueAt(fields, field));
  if (values.every((value) => value === undefined)) return noColumn(layout.caption[0], Object.keys(fields));
  if (name === undefined) return 'the row names no photo';
  if (/^\d[.,]\d+e\+\d+$/i.test(String(name))) return 'a spreadsheet rounded the image id; format that column as text';
  const all = values.length === 1 ? captionsIn(values[0]) : captionsIn(values);
  if (all.some((caption) => caption !== '' && textOf(caption) === '')) return 'the caption must be text';
  // In JSON, the first guide may come after the opening rows.
  const [guide, split] = [layout.guide[0] ?? 'guide', layout.split[0] ?? 'split'];
  if (Array.isArray(fields[guide])) return 'the guide must be text; give each guide a row of its own';
  const captions = all.map(textOf).filter((caption) => all.length === 1 || caption.trim() !== '');
  return { image, imageId, id, number, guide: cellOf(fields, guide), split: cellOf(fields, split), captions };
}

export async function tableReader(path: string, rows: Rows, options: ReadOptions): Promise<Reader> {
  const [{ read, isOneSplit }, opening, folder] = [rows, [] as JsonObject[], dirname(path)];
  let fault = '';
  for await (const { place, fields } of read(emptyReport())) {
    if (!isObject(fields)) fault ||= ` ${place}: ${fields}.`;
    else if (opening.push(fields) === OPENING_ROWS) break;
  }
  const names = [...new Set([...(rows.fields ?? []), ...opening.flatMap((fields) => namesIn(fields))])];
  if (names.length === 0) throw new UserError(`${path}: no captions found.${fault}`);
  const layout = checkedLayout(path, { ...rows, fields: names }, opening, options);
  const images = opening.map((fields) => cellOf(fields, layout.photo[0]) ?? '');
  const hasSplits = opening.some((fields) => cellOf(fields, layout.split[0]));
  const lists = hasSplits ? undefined : await flickr8kLists(folder, options);
  const ownLists = images.some((image) => lists?.splits.has(image)) ? lists : undefined;
  const [drawn, named] = isOneSplit ? [heldOutOf([path]), splitInName(path)] : [DEV_AND_TEST];
  const isApart = rows.format !== 'table' && /^(annotations|flickr_?8k_text)$/i.test(basename(folder));
  return {
    heldOut: hasSplits || ownLists ? undefined : drawn,
    ...rows,
    fields: names,
    folder: isApart ? dirname(folder) : folder,
    photo: images.some(isUrl) ? downloadedPhotos(options.photos ?? folder) : undefined,
    async *entries(report) {
      ownLists?.warn(report.warnings);
      let lastList = '';
      for await (const { place, fields, labels } of read(report)) {
        const row = isObject(fields) ? rowOf(fields, layout, options) : fields;
        if (typeof row === 'string') reject(report, row, place);
        if (typeof row === 'string') continue;
        // TextCaps lists all of a photo's captions again on each of its rows.
        const list = row.captions.length > 1 ? JSON.stringify(row) : '';
        if (list !== '' && list === lastList) continue;
        lastList = list;
        const { image, imageId, guide, id, number, captions, split: word = '' } = row;
        const split = hasSplits ? splitCalled(word) : (ownLists?.splits.get(image) ?? named);
        const unknown = hasSplits ? `the split "${word.slice(0, 40)}" is not train, dev or test` : LATE_SPLIT;
        if (word && !(hasSplits && split)) record(report.warnings, unknown, place);
        if (captions.length === 0) record(report.skipped, 'no caption', place);
        for (const caption of captions)
          yield { place, number, example: { image, imageId, id, caption, guide, split, labels } };
      }
    },
  };
}
