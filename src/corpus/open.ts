/** Recognises a file or folder of captions. Every command that reads captions starts here. */
import { basename, dirname, join } from 'node:path';
import { UserError } from '../io/errors';
import { firstLines, readText } from '../io/lines';
import { findHeader, JSON_LINES } from '../io/tables';
import { checkColumns, layoutOf } from './columns';
import { conceptualCaptionsReader, isConceptualCaptions } from './formats/conceptual-captions';
import { flickr30kEntitiesReader } from './formats/flickr30k-entities';
import { isTokenFile, tokenRows } from './formats/flickr8k';
import { bySplit, sidecarReader, sidecarsIn } from './formats/folders';
import { img2datasetReader } from './formats/img2dataset';
import { jsonRows } from './formats/json';
import { findShards } from './formats/shards';
import { isT2Guiding, t2GuidingReader } from './formats/t2-guiding';
import { headlessRows, tableReader, tableRows } from './formats/table';
import { filesIn, foldersWithin, isFolder, statOf } from './photos';
import { corpusOf, type Reader } from './reader';
import { splitInName } from './splits';
import type { Corpus, CorpusOptions, ReadOptions } from './types';

/** Opens a corpus in any of the formats of docs/formats.md. It reads the first few rows, and no photo. */
export async function openCorpus(path: string, options: CorpusOptions = {}): Promise<Corpus> {
  const reader = await openReader(path, options);
  checkColumns([{ ...reader, path }], options.columns);
  return corpusOf(path, reader, options);
}

export async function openReader(path: string, options: ReadOptions): Promise<Reader> {
  const found = statOf(path);
  if (!found) throw new UserError(`${path}: no such file or folder.`);
  if (!found.isFile() && !found.isDirectory()) {
    throw new UserError(
      `${path}: captions are read more than once, so they cannot come from a pipe. Save them to a file.`,
    );
  }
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
  let opening = '';
  for await (const piece of readText(path, options.encoding)) if ((opening = piece.trimStart())) break;
  if (/^(\{\s*["}]|\[\s*[[{"\]])/.test(opening) || (opening && /\.json$/i.test(path))) {
    // One line that is past the limit for lines is a whole file of JSON.
    const [first, second] = opening[0] === '{' ? await firstLines(path, 2, options.encoding).catch(() => []) : [];
    const isLines =
      first && (/\.(jsonl|ndjson)(\.gz)?$/i.test(path) || (/\}\s*$/.test(first.text) && /^\s*\{/.test(second?.text)));
    const rows = isLines ? tableRows(path, JSON_LINES, options) : await jsonRows(path, options);
    const reader = await tableReader(path, rows, options);
    return rows.format === 'COCO captions' ? bySplit([reader], [path]) : reader;
  }
  const header = await findHeader(path, options.encoding, (names) => {
    const { photo, caption, ...others } = layoutOf(names, options);
    const required = options.use === 'pairs' ? [photo[0]] : [photo[0], caption[0]];
    return { required, optional: [...caption, ...Object.values(others).flat()] };
  });
  const lines = (await firstLines(path, 20, options.encoding)).map(({ text }) => text);
  if (isConceptualCaptions(lines)) return bySplit([conceptualCaptionsReader(path, options)], [path]);
  const table = tableRows(path, header, options);
  if (header.required.every(Boolean)) return tableReader(path, table, options);
  if (isTokenFile(lines)) return tableReader(path, tokenRows(path, options), options);
  if (isT2Guiding(lines)) return t2GuidingReader(path, options);
  // The table reader says which column is missing, the likeliest fault in a file that nothing recognises.
  return tableReader(path, headlessRows(path, lines, options) ?? table, options);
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
  if (isFolder(join(folder, 'Sentences'))) return flickr30kEntitiesReader(folder, options);
  const open = (paths: string[]): Promise<Reader[]> => Promise.all(paths.map((path) => fileReader(path, options)));
  const files = filesIn(foldersWithin(folder, /^(annotations|flickr_?8k_text)$/i, 1), CAPTION_FILE);
  const named = (pattern: RegExp): string[] => files.filter((file) => pattern.test(basename(file)));
  const known = KNOWN_FILES.map(named).find((each) => each.length > 0);
  if (known)
    return known.length > 1 && known.every(splitInName)
      ? bySplit(await open(known), known)
      : fileReader(known[0], options);
  if (/^\d{5,}$/.test(basename(folder)) && named(/^\d{9,}\.json$/).length > 0)
    return img2datasetReader(folder, [folder]);
  if (findShards(folder, 0).length > 0) return img2datasetReader(folder, findShards(folder, 0));

  const besidePhotos = new Set(sidecarsIn(folder, 0).map(([, text]) => text));
  const others = files.filter((file) => !besidePhotos.has(file));
  const [readers, faults] = [new Map<string, Reader>(), [] as string[]];
  for (const file of others.length <= MAX_FILES_TRIED ? others : []) {
    try {
      readers.set(file, await fileReader(file, options));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(error.message);
    }
  }
  // A list of labels may look like a table with no header, so a file that names its columns goes first.
  const sure = [...readers.keys()].filter((file) => !readers.get(file)?.isGuess);
  const found = sure.length > 0 ? sure : [...readers.keys()];
  if (found.length === 1) return readers.get(found[0])!;
  if (found.length > 1) {
    const splits = found.map(splitInName);
    if (splits.every(Boolean) && new Set(splits).size === found.length) return bySplit(await open(found), found);
    throw new UserError(
      `${folder} holds several corpora: ${found.map((file) => basename(file)).join(', ')}. Name one of these files.`,
    );
  }
  const metadata = filesIn(foldersWithin(folder, /./, 1), /^metadata\.(jsonl|csv|parquet)$/);
  if (metadata.length > 0)
    return bySplit(
      await open(metadata),
      metadata.map((file) => basename(dirname(file))),
      folder,
    );
  if (findShards(folder, 1).length > 0) return img2datasetReader(folder, findShards(folder, 1));
  const sidecars = sidecarsIn(folder, 2);
  if (sidecars.some(([, text]) => text)) return sidecarReader(folder, sidecars, options.encoding);
  throw new UserError(
    [`${folder}: no corpus here. Name the file that holds the captions.`, ...faults.slice(0, 5)].join('\n'),
  );
}
