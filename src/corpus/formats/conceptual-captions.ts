/** Conceptual Captions and its Image Labels: `caption TAB url [TAB labels TAB ids TAB confidences]`, never quoted. */
import { basename, dirname } from 'node:path';
import { readLines } from '../../io/lines';
import { tabCells } from '../../io/records';
import type { Reader } from '../reader';
import { record, reject } from '../report';
import { DEV_AND_TEST } from '../splits';
import type { CorpusOptions, Label, ReadReport } from '../types';
import { downloadedPhotos } from './img2dataset';

/** img2dataset needs a header, so its users add one. */
const HEADER = /^\s*captions?\s*\t\s*(image_)?url\s*(\tlabels\t[^\t]*\t[^\t]*)?$/i;
const ROW = /^[^\t]*\t[ "]*(https?|ftp):\/\/[^\t]*(\t[^\t]*\t[^\t]*\t[-+\d.,e "]*)?\t*$/i;

/** Whether these opening lines are of this format. Another header makes them a user's table. */
export function isConceptualCaptions(lines: string[]): boolean {
  const rows = lines.filter((line) => ROW.test(line));
  return (
    HEADER.test(lines[0]) || (2 * rows.length >= lines.length && !/^"?(caption|text)"?\t/im.test(lines.join('\n')))
  );
}

function labelsOf(names: string, confidences: string, place: string, report: ReadReport): Label[] {
  const [labels, values] = [names, confidences].map((list) => (list.trim() === '' ? [] : list.split(',')));
  if (labels.length === values.length && values.every((value) => Number.isFinite(Number(value)))) {
    return labels.map((label, index) => ({ label: label.trim(), confidence: Number(values[index]) }));
  }
  record(report.repaired, 'labels and confidences do not pair up, so the caption is kept without labels', place);
  return [];
}

/** The photo's id is its URL: captions repeat, and row numbers change when dead links are taken out. */
export function conceptualCaptionsReader(path: string, options: CorpusOptions): Reader {
  const name = basename(path);
  return {
    format: 'Conceptual Captions',
    heldOut: DEV_AND_TEST,
    folder: dirname(path),
    photo: downloadedPhotos(options.photos ?? dirname(path)),
    async *entries(report) {
      for await (const { line, text } of readLines(path, options.encoding)) {
        const place = `${name} line ${line}`;
        if (ROW.test(text)) {
          const [caption, url, names, , confidences = ''] = tabCells(text);
          const labels = names ? { labeller: labelsOf(names, confidences, place, report) } : undefined;
          yield { place, example: { image: url, caption, labels } };
        } else if (text.trim() !== '' && !HEADER.test(text)) reject(report, 'not "caption TAB url"', place);
      }
    },
  };
}
