/** A user's own table: CSV, TSV, JSON Lines or one JSON list of rows, such as a COCO results file. */
import { basename, dirname } from 'node:path';
import { isObject, streamJson } from '../../io/json';
import { readTable, type TableOptions } from '../../io/tables';
import { photosIn } from '../photos';
import type { Entry, Reader } from '../reader';
import { emptyReport, record } from '../report';
import { DEV_AND_TEST, splitCalled } from '../splits';
import type { CorpusOptions, ReadReport } from '../types';
import { flickr8kLists, reportRepeats } from './flickr8k';
import { downloadedPhotos } from './img2dataset';
import { textOf } from './values';

type Column = 'image' | 'caption' | 'guide' | 'split';
type Rows = (report: ReadReport) => AsyncIterable<{ place: string; cells: Record<Column, string> }>;

export const CORPUS_TABLE = {
  columns: ['image', 'caption'],
  optional: ['guide', 'split'],
  aliases: {
    image: ['file_name', 'filename', 'image_name', 'image_path', 'image_file', 'photo', 'image_id', 'url', 'image_url'],
    caption: ['text', 'sentence', 'phrase', 'comment'],
    guide: ['guiding_text'],
    split: [],
  },
} satisfies TableOptions<Column>;

/** How many rows are read to tell whether the table has splits, and whether its photos are URLs. */
const OPENING_ROWS = 1000;

export function tableReader(path: string, options: CorpusOptions): Promise<Reader> {
  const name = basename(path);
  return rowsReader('table', path, options, async function* (report) {
    const onBadRow = (line: number, reason: string): void => record(report.skipped, reason, `${name} line ${line}`);
    for await (const { line, cells } of readTable<Column>(path, {
      ...CORPUS_TABLE,
      encoding: options.encoding,
      onBadRow,
    })) {
      yield { place: `${name} line ${line}`, cells };
    }
  });
}

export function jsonListReader(path: string, options: CorpusOptions): Promise<Reader> {
  return rowsReader('JSON list', path, options, async function* (report) {
    for await (const { key, value } of streamJson(path, ['$.*'], options.encoding)) {
      const place = `${basename(path)} item ${Number(key) + 1}`;
      if (!isObject(value)) {
        record(report.skipped, 'not a JSON object', place);
        continue;
      }
      const row = new Map(Object.entries(value).map(([name, cell]) => [name.toLowerCase(), textOf(cell)]));
      const cell = (column: Column): string =>
        [column, ...CORPUS_TABLE.aliases[column]].map((name) => row.get(name)).find(Boolean) ?? '';
      yield {
        place,
        cells: { image: cell('image'), caption: cell('caption'), guide: cell('guide'), split: cell('split') },
      };
    }
  });
}

async function rowsReader(format: string, path: string, options: CorpusOptions, rows: Rows): Promise<Reader> {
  const opening: Record<Column, string>[] = [];
  for await (const { cells } of rows(emptyReport())) if (opening.push(cells) === OPENING_ROWS) break;
  const hasSplits = opening.some(({ split }) => split !== '');
  const lists = hasSplits ? undefined : await flickr8kLists(dirname(path), options);
  const ownLists = opening.some(({ image }) => lists?.splits.has(image)) ? lists : undefined;
  const root = options.photos ?? dirname(path);
  return {
    format,
    heldOut: hasSplits || ownLists ? undefined : DEV_AND_TEST,
    photo: opening.some(({ image }) => /^https?:\/\//.test(image)) ? downloadedPhotos(root) : photosIn([root]),
    async *entries(report): AsyncGenerator<Entry> {
      if (ownLists) reportRepeats(ownLists, report);
      for await (const { place, cells } of rows(report)) {
        const split = hasSplits ? splitCalled(cells.split) : ownLists?.splits.get(cells.image);
        if (cells.split !== '' && !hasSplits) record(report.warnings, LATE_SPLIT, place);
        if (cells.split !== '' && hasSplits && !split) {
          record(report.warnings, `the split "${cells.split.slice(0, 40)}" is not train, dev or test`, place);
        }
        yield {
          place,
          example: { image: cells.image, caption: cells.caption, guide: cells.guide || undefined, split },
        };
      }
    },
  };
}

const LATE_SPLIT = `the split is ignored, since the first ${OPENING_ROWS} rows name none`;
