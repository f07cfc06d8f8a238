/** What every format shares: cleaning, limits, splits and the report. */
import { basename, resolve } from 'node:path';
import { UserError } from '../io/errors';
import { PhotoSet } from './photo-set';
import { photosIn } from './photos';
import { describeFindings, emptyReport, type Reading, record } from './report';
import { DEV_AND_TEST, drawSplits, type HeldOut } from './splits';
import { type Columns, type Corpus, type CorpusOptions, type Example, type Split, SPLITS } from './types';

/** In characters. The captions of the paper's corpora stay under a tenth of this. */
export const MAX_CAPTION_LENGTH = 10_000;
export const MAX_GUIDE_LENGTH = 500;

/** An example as its file has it, and where in the file. */
export interface Entry {
  place: string;
  /** Its `image` is empty if the file has only an id for the photo. */
  example: Example;
  number?: string;
}

/** What is particular to one format. */
export interface Reader {
  format: string;
  entries(report: Reading): AsyncIterable<Entry>;
  /** Where the photos are, unless the user says otherwise, or `photo` reads them. */
  folder: string;
  photo?: (image: string) => Promise<Buffer>;
  /** The names among which `columns` can choose. */
  fields?: string[];
  /** What the fields hold, where the file does not name them. */
  guessed?: Columns;
  /** Present if the corpus has no splits of its own. */
  heldOut?: HeldOut;
  /** True for a test set of photos and guides alone. */
  lacksCaptions?: boolean;
}

const UNUSUAL_SPACE = /[^\S ]|^ | $| {2}/;
const NOT_ASCII = /[^ -~]/;

function clean(text: string, place: string, report: Reading): string {
  if (UNUSUAL_SPACE.test(text)) {
    text = text.replace(/\s+/g, ' ').trim();
    if (text !== '') record(report.repaired, 'line breaks or spare spaces in the text', place);
  }
  return NOT_ASCII.test(text) ? text.normalize('NFC') : text;
}

function faultOf({ image, caption, guide }: Example, reader: Reader): string | undefined {
  if (image === '') return 'no image';
  if (!reader.lacksCaptions && caption.trim() === '') return 'no caption';
  if (caption.length > MAX_CAPTION_LENGTH) return `the caption is over the limit of ${MAX_CAPTION_LENGTH} characters`;
  if (guide && guide.length > MAX_GUIDE_LENGTH) return `the guide is over the limit of ${MAX_GUIDE_LENGTH} characters`;
  return undefined;
}

async function* cleanExamples(
  reader: Reader,
  report: Reading,
  splitOf?: (image: string) => Split,
): AsyncGenerator<Example> {
  const photos = new PhotoSet();
  for await (const { place, example } of reader.entries(report)) {
    if (!example.image && example.imageId === undefined && example.id) record(report.warnings, ID_AS_PHOTO, place);
    example.image ||= String(example.imageId ?? example.id ?? '');
    const fault = faultOf(example, reader);
    if (fault) {
      record(report.skipped, fault, place);
      continue;
    }
    example.caption = clean(example.caption, place, report);
    if (example.guide !== undefined) example.guide = clean(example.guide, place, report) || undefined;
    if (splitOf) example.split = splitOf(example.image);
    else if (example.split) {
      const flag = 1 << SPLITS.indexOf(example.split);
      const before = photos.add(example.image, flag);
      if (before !== 0 && (before & flag) === 0) record(report.warnings, IN_TWO_SPLITS, `${example.image}, ${place}`);
    } else if (!reader.heldOut) record(report.warnings, 'in no split, so neither trained nor scored on', place);
    report.read++;
    yield example;
  }
}

const ID_AS_PHOTO = 'the id stands for the photo; if another column names it, pass --columns image=NAME';
export const IN_TWO_SPLITS = 'a photo is in two splits, which flatters scores';

export function corpusOf(path: string, reader: Reader, options: CorpusOptions): Corpus {
  const { splits = 'own', seed = 0 } = options;
  const heldOut = { own: reader.heldOut, draw: reader.heldOut ?? DEV_AND_TEST, undrawn: undefined }[splits];
  let splitOf: ((image: string) => Split) | undefined;
  let lastReport = emptyReport();
  return {
    name: basename(resolve(path)),
    format: reader.format,
    async *examples() {
      if (heldOut) splitOf ??= await drawSplits(cleanExamples(reader, emptyReport()), heldOut, seed);
      const report = emptyReport();
      yield* cleanExamples(reader, report, splitOf);
      lastReport = report;
      if (report.read === 0) throw new UserError([`${path}: no examples.`, ...describeFindings(report)].join('\n'));
    },
    report: () => lastReport,
    photo: reader.photo ?? photosIn([options.photos ?? reader.folder]),
  };
}
