/** Formats that are known by the form of their lines. None has quoting of its own. */
import { basename } from 'node:path';
import { readLines } from '../../io/lines';
import { tabCells } from '../../io/records';
import { type Reading, record } from '../report';
import type { Row, Rows } from './table';

interface LineFormat extends Omit<Rows, 'read'> {
  line: RegExp;
  /** What tells the format from a table with no header, if `line` does not. */
  sign?: RegExp;
  /** The form of a line, in words. */
  form: string;
  rowsOf(match: string[], place: string, report: Reading): Omit<Row, 'place'>[];
}

/** img2dataset needs a header, so its users add one to Conceptual Captions. */
export const URLS_HEADER = /^\s*captions?\s*\t\s*(image_)?url\s*(\tlabels\t[^\t]*\t[^\t]*)?$/i;
/** Flickr8k has five captions for this photo, and not the photo. Copies spell it with and without a final ".1". */
const ORPHAN = '2258277193_586949ec62.jpg';

const listed = (cell = ''): string[] => cell.split(/\s*,\s*/).filter(Boolean);

/** The photo's id is its URL: captions repeat, and row numbers change when dead links are taken out. */
const CONCEPTUAL: LineFormat = {
  format: 'Conceptual Captions',
  isOneSplit: true,
  line: /^[^\t]*\t[ "]*(https?|ftp):\/\/[^\t]*(\t[^\t]*\t[^\t]*\t[-+\d.,e "]*)?\t*$/i,
  form: '"caption TAB url"',
  rowsOf([text], place, report) {
    const [caption, image, names, , values] = tabCells(text);
    const confidences = listed(values).map(Number);
    const labels = listed(names).map((label, at) => ({ label, confidence: confidences[at] }));
    const pairUp = !names || (labels.length === confidences.length && confidences.every(Number.isFinite));
    if (!pairUp) record(report.repaired, 'labels and confidences do not pair up, so the labels are left out', place);
    return [{ fields: { image, caption }, labels: names ? { labeller: pairUp ? labels : [] } : undefined }];
  },
};

/** `kite.jpg#0`, Flickr8k-CN's `kite.jpg#zhc#0`, or a bare file name before a space; and then the caption. */
const FLICKR8K: LineFormat = {
  format: 'Flickr8k',
  line: /^\s*"?(?:([^\t]+?)(?:#[a-z]+)?#\d+"?(?:[\t ,;]|$)|([^\s,;|]+\.(?:jpe?g|png)) (?=[^\s,;|]))(.*)$/is,
  form: '"photo.jpg#0", a tab and a caption',
  rowsOf([, key, image = key, rest], place, report) {
    const [caption, ...more] = tabCells(rest.trim());
    const fields = more.some(Boolean) ? 'a third column, or a tab inside the caption' : { image, caption };
    if (!image.startsWith(ORPHAN)) return [{ fields }];
    record(report.skipped, 'the id names no photo', place);
    return [];
  },
};

/** The paper's test set (section 4.2). Each guide is an example, whose `labels` say where that guide is from. */
const T2_GUIDING: LineFormat = {
  format: 'T2-Guiding',
  lacksCaptions: true,
  line: /^[ "]*[0-9a-f]{16}[ "]*(?=\t.*\S)(\t[^\t]*){1,2}\s*$/,
  sign: /^[ "]*[0-9a-f]{16}[ "]*\t.*\t/,
  form: '"key of 16 hex digits TAB objects TAB labels"',
  rowsOf([text]) {
    const [image, ...lists] = tabCells(text);
    const guides = ['detector', 'labeller'].flatMap((source, at) => listed(lists[at]).map((guide) => [source, guide]));
    return guides.map(([source, guide]) => ({
      fields: { image, caption: '', guide, split: 'test' },
      labels: { [source]: [{ label: guide, confidence: 1 }] },
    }));
  },
};

/** The format that most of the opening `lines` have, if any. */
export function lineRows(path: string, lines: string[], encoding?: string): Rows | undefined {
  const fits = ({ line, sign = line }: LineFormat): boolean =>
    2 * lines.filter((text) => sign.test(text)).length >= lines.length;
  const format = URLS_HEADER.test(lines[0]) ? CONCEPTUAL : [CONCEPTUAL, FLICKR8K, T2_GUIDING].find(fits);
  async function* read(report: Reading): AsyncGenerator<Row> {
    const [{ line: form, form: words, rowsOf }, file] = [format!, basename(path)];
    for await (const { line, text } of readLines(path, encoding)) {
      const [match, place] = [form.exec(text), `${file} line ${line}`];
      if (match) for (const { fields, labels } of rowsOf(match, place, report)) yield { place, fields, labels };
      else if (/[^\s,;]/.test(text) && !URLS_HEADER.test(text)) yield { place, fields: `expected ${words}` };
    }
  }
  return format && { ...format, read };
}
