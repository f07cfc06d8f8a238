/** Recognises a file or folder of captions. Every command that reads captions starts here. */
import { basename, dirname, join, relative } from 'node:path';
import { checkArgument, checkOptions, is, type Rule } from '../io/arguments';
import { UserError } from '../io/errors';
import { firstLines, readText } from '../io/lines';
import { findHeader, JSON_LINES } from '../io/tables';
import { checkColumns, layoutOf } from './columns';
import { bySplit, sidecarReader, sidecarsIn } from './formats/folders';
import { img2datasetReader } from './formats/img2dataset';
import { jsonRows } from './formats/json';
import { lineRows, URLS_HEADER } from './formats/lines';
import { findShards } from './formats/shards';
import { headlessRows, type Rows, tableReader, tableRows } from './formats/table';
import { filesIn, foldersWithin, isFolder, statOf } from './photos';
import { corpusOf, type Reader } from './reader';
import { splitInName } from './splits';
import { COLUMN_ROLES, type ColumnRole, type Corpus, type CorpusOptions, type ReadOptions } from './types';

const COLUMN_RULES = Object.fromEntries(COLUMN_ROLES.map((role) => [role, is.string])) as Record<ColumnRole, Rule>;

/** Opens a corpus in any of the formats of docs/formats.md. It reads the first few rows, and no photo. */
export async function openCorpus(path: string, options: CorpusOptions = {}): Promise<Corpus> {
  checkArgument('openCorpus', 'the path', path, is.string);
  const splits = is.oneOf(['own', 'draw', 'undrawn']);
  const rules = { columns: is.object, photos: is.string, encoding: is.string, seed: is.number, splits };
  checkOptions('openCorpus', options, rules);
  checkOptions('openCorpus, in columns', options.columns, COLUMN_RULES);
  const reader = await openReader(path, options);
  checkColumns([{ ...reader, path }], options.columns);
  return corpusOf(path, reader, options);
}

export async function openReader(path: string, options: ReadOptions): Promise<Reader> {
  const found = statOf(path);
  if (!found) throw new UserError(`${path}: no such file or folder.`);
  const isPipe = !found.isFile() && !found.isDirectory();
  if (isPipe) throw new UserError(`${path}: captions are read more than once, so a pipe will not do. Save them first.`);
  if (options.photos !== undefined && !isFolder(options.photos)) {
    throw new UserError(`${options.photos}: no such folder of photos.`);
  }
  return found.isFile() ? fileReader(path, options) : folderReader(path, options);
}

const PARQUET = `Parquet is not read. With pandas and pyarrow, this saves its text as JSON Lines:
  python -c "import sys, pandas; pandas.read_parquet(sys.argv[1]).map(lambda v: v.get('path') if type(v) is dict else v).to_json('captions.jsonl', orient='records', lines=True)" FILE
If the photos are inside the file, docs/formats.md shows how to take them out.`;

async function fileReader(path: string, options: ReadOptions): Promise<Reader> {
  if (path.endsWith('.tar')) return img2datasetReader(dirname(path), [path]);
  if (/\.(parquet|pq)$/i.test(path)) throw new UserError(`${path}: ${PARQUET}`);
  return tableReader(path, await rowsIn(path, options), options);
}

async function rowsIn(path: string, options: ReadOptions): Promise<Rows> {
  let opening = '';
  for await (const piece of readText(path, options.encoding)) if ((opening = piece.trimStart())) break;
  if (/^(\{\s*["}]|\[\s*[[{"\]])/.test(opening) || (opening && /\.json$/i.test(path))) {
    // One line that is past the limit for lines is a whole file of JSON.
    const [first, second] = opening[0] === '{' ? await firstLines(path, 2, options.encoding).catch(() => []) : [];
    const isLines = /\.(jsonl|ndjson)(\.gz)?$/i.test(path) || /\}\s*$/.test(second?.text[0] === '{' ? first.text : '');
    return first && isLines ? tableRows(path, JSON_LINES, options) : jsonRows(path, options);
  }
  const header = await findHeader(path, options.encoding, (names) => {
    const { photo, caption, ...others } = layoutOf(names, options);
    const required = [photo[0], (options.use === 'pairs' && others.guide[0]) || caption[0]];
    return { required, optional: [...caption, ...Object.values(others).flat()] };
  });
  const lines = (await firstLines(path, 20, options.encoding)).map(({ text }) => text);
  const table = tableRows(path, header, options);
  if (header.required.every(Boolean) && !URLS_HEADER.test(lines[0])) return table;
  // The table reader says which column is missing, the likeliest fault in a file that nothing recognises.
  return lineRows(path, lines, options.encoding) ?? headlessRows(path, lines, options) ?? table;
}

/** The files by which the public corpora are known, in order of preference. COCO 2017 has the photos of 2014 again. */
const KNOWN_FILES = [
  /^captions_(train|val)2014\.json$/i,
  /^captions_(train|val)\d*\.json$/i,
  /^(train|validation)_gcc-.*\.tsv$/i,
  /^flickr_?8k\.token\.txt$/i,
  /^region_graphs\.json$/i,
  /^region_descriptions\.json$/i,
];
const CAPTION_FILE = /\.(csv|tsv|txt|token|json|jsonl|ndjson|parquet)(\.gz)?$/i;
/** Past this many text files, a folder is not searched for a corpus. */
const MAX_FILES_TRIED = 50;

async function folderReader(folder: string, options: ReadOptions): Promise<Reader> {
  if (isFolder(join(folder, 'Sentences')))
    return (await import('./formats/flickr30k-entities.js')).flickr30kEntitiesReader(folder, options);
  const open = async (paths: string[], names = paths, root?: string): Promise<Reader> =>
    bySplit(await Promise.all(paths.map((path) => fileReader(path, options))), names, root);
  const areSplits = (paths: string[]): boolean =>
    paths.length > 1 && new Set(paths.map(splitInName).filter(Boolean)).size === paths.length;
  const files = filesIn(foldersWithin(folder, /^(annotations|flickr_?8k_text)$/i, 1), CAPTION_FILE);
  const named = (pattern: RegExp): string[] => files.filter((file) => pattern.test(basename(file)));
  const known = KNOWN_FILES.map(named).find((each) => each.length > 0);
  if (known) return known.length > 1 && known.every(splitInName) ? open(known) : fileReader(known[0], options);
  const isShard = /^\d{5,}$/.test(basename(folder)) && named(/^\d{9,}\.json$/).length > 0;
  const shards = isShard ? [folder] : findShards(folder, 0);
  if (shards.length > 0) return img2datasetReader(folder, shards);

  const besidePhotos = new Set(sidecarsIn(folder, 0).values());
  const others = files.filter((file) => !besidePhotos.has(file));
  const [sure, guesses, faults]: string[][] = [[], [], []];
  for (const file of others.length <= MAX_FILES_TRIED ? others : []) {
    try {
      ((await fileReader(file, options)).guessed ? guesses : sure).push(file);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(error.message);
    }
  }
  // A list of labels may look like a table with no header, so such files come last.
  const found = sure.length > 0 ? sure : guesses;
  if (sure.length === 0) {
    const metadata = filesIn(foldersWithin(folder, /./, 1), /^metadata\.(jsonl|csv|parquet)$/);
    const [within, deeper] = [metadata.map((file) => relative(folder, dirname(file))), findShards(folder, 1)];
    if (within.length > 0 && within.every(Boolean)) return open(metadata, within, folder);
    const reader = deeper.length > 0 ? img2datasetReader(folder, deeper) : sidecarReader(folder, options.encoding);
    if (reader) return reader;
  }
  if (found.length === 1 || areSplits(found)) return found.length > 1 ? open(found) : fileReader(found[0], options);
  const several = `${folder} holds several corpora: ${found.map((file) => basename(file)).join(', ')}. Name one of them.`;
  const none = [`${folder}: no corpus here. Name the file that holds the captions.`, ...faults.slice(0, 5)];
  throw new UserError(found.length > 0 ? several : none.join('\n'));
}
