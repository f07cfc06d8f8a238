/** Recognises a corpus from its file or folder. */
import { stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../io/errors';
import { isObject, streamJson } from '../io/json';
import { firstLines, readText } from '../io/lines';
import { hasColumns } from '../io/tables';
import { cocoReader, karpathyReader } from './formats/coco';
import { conceptualCaptionsReader, isConceptualCaptions } from './formats/conceptual-captions';
import { flickr30kEntitiesReader } from './formats/flickr30k-entities';
import { FLICKR8K_LINE, flickr8kReader } from './formats/flickr8k';
import { img2datasetReader } from './formats/img2dataset';
import { findShards } from './formats/shards';
import { isT2Guiding, t2GuidingReader } from './formats/t2-guiding';
import { CORPUS_TABLE, jsonListReader, tableReader } from './formats/table';
import { visualGenomeReader } from './formats/visual-genome';
import { foldersWithin, isFolder, listFolder } from './photos';
import { corpusOf, type Reader } from './reader';
import type { Corpus, CorpusOptions } from './types';

/** Opens a corpus in any of the formats of docs/formats.md. It reads the first few rows, and no photo. */
export async function openCorpus(path: string, options: CorpusOptions = {}): Promise<Corpus> {
  const found = await stat(path).catch(() => undefined);
  if (!found) throw new UserError(`${path}: no such file or folder.`);
  if (!found.isFile() && !found.isDirectory()) {
    throw new UserError(`${path}: a corpus is read more than once, so it cannot be a pipe. Save it to a file.`);
  }
  if (options.photos !== undefined && !(await isFolder(options.photos))) {
    throw new UserError(`${options.photos}: no such folder of photos.`);
  }
  // The table reader says which column is missing, the likeliest fault in a file that nothing recognises.
  const reader = found.isFile()
    ? ((await fileReader(path, options)) ?? (await tableReader(path, options)))
    : await folderReader(path, options);
  return corpusOf(path, reader, options);
}

async function openingOf(path: string, encoding?: string): Promise<string> {
  for await (const piece of readText(path, encoding)) if (piece.trim() !== '') return piece.trimStart();
  throw new UserError(`${path}: the file is empty.`);
}

/** The first line is an object, and either another follows or this one has a caption of its own. */
function isJsonLines(path: string, opening: string): boolean {
  return (
    /\.(jsonl|ndjson)$/i.test(path) ||
    /^\{.*\}[ \t]*[\r\n]\s*\{/.test(opening) ||
    /^\{[^[\r\n]*"caption"/i.test(opening)
  );
}

async function jsonReader(path: string, opening: string, options: CorpusOptions): Promise<Reader | undefined> {
  const paths = opening.startsWith('[') ? ['$.*'] : ['$.images.*', '$.annotations.*'];
  for await (const { list, value } of streamJson(path, paths, options.encoding)) {
    if (!isObject(value)) continue;
    if (list) return 'sentences' in value ? karpathyReader(path, options) : cocoReader([path], options);
    return 'regions' in value ? visualGenomeReader(path, options) : jsonListReader(path, options);
  }
  throw new UserError(
    `${path}: no captions in this JSON. It should be COCO's, Karpathy's, Visual Genome's, or a list of {"image", "caption"}.`,
  );
}

async function fileReader(path: string, options: CorpusOptions): Promise<Reader | undefined> {
  if (path.endsWith('.tar')) return img2datasetReader(dirname(path), [path]);
  const opening = await openingOf(path, options.encoding);
  if (opening.startsWith('{') && isJsonLines(path, opening)) return tableReader(path, options);
  if (/^(\{\s*["}]|\[\s*[[{\]])/.test(opening) || /\.json$/i.test(path)) return jsonReader(path, opening, options);
  const lines = (await firstLines(path, 20, options.encoding)).map(({ text }) => text);
  if (isConceptualCaptions(lines)) return conceptualCaptionsReader([path], options);
  if (await hasColumns(path, { ...CORPUS_TABLE, encoding: options.encoding })) return tableReader(path, options);
  if (2 * lines.filter((line) => FLICKR8K_LINE.test(line)).length >= lines.length) return flickr8kReader(path, options);
  return isT2Guiding(lines) ? t2GuidingReader(path, options) : undefined;
}

/** The files by which the public corpora are known, in order of preference. */
const KNOWN_FILES = [/^flickr_?8k\.token\.txt$/i, /^region_graphs\.json$/i, /^region_descriptions\.json$/i];

async function folderReader(folder: string, options: CorpusOptions): Promise<Reader> {
  if (await isFolder(join(folder, 'Sentences'))) return flickr30kEntitiesReader(folder, options);
  const files: string[] = [];
  for (const each of await foldersWithin(folder, /^(annotations|flickr_?8k_text)$/i, 1)) {
    const names = (await listFolder(each)).filter((name) => /\.(csv|tsv|txt|token|json|jsonl|ndjson)$/i.test(name));
    for (const name of names) files.push(join(each, name));
  }
  const named = (pattern: RegExp): string[] => files.filter((file) => pattern.test(basename(file)));

  // COCO 2017 is the photos of 2014 under other names and splits.
  const coco = [/^captions_(train|val)2014\.json$/i, /^captions_(train|val)\d*\.json$/i]
    .map(named)
    .find((each) => each.length > 0);
  if (coco) return cocoReader(coco, options);
  const conceptual = named(/^(train|validation)_gcc-.*\.tsv$/i);
  if (conceptual.length > 0) return conceptualCaptionsReader(conceptual, options);
  const [known] = KNOWN_FILES.flatMap(named);
  if (known) return (await fileReader(known, options)) ?? tableReader(known, options);
  if (/^\d{5,}$/.test(basename(folder)) && named(/^\d{9,}\.json$/).length > 0)
    return img2datasetReader(folder, [folder]);
  const shards = await findShards(folder, 0);
  return shards.length > 0 ? img2datasetReader(folder, shards) : onlyCorpusIn(folder, files, options);
}

/** Past this many text files, a folder is not searched for a corpus. */
const MAX_FILES_TRIED = 50;

async function onlyCorpusIn(folder: string, files: string[], options: CorpusOptions): Promise<Reader> {
  const readers = new Map<string, Reader>();
  const faults: string[] = [];
  for (const file of files.length <= MAX_FILES_TRIED ? files : []) {
    try {
      readers.set(basename(file), (await fileReader(file, options)) ?? (await tableReader(file, options)));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(error.message);
    }
  }
  if (readers.size === 1) return [...readers.values()][0];
  if (readers.size > 1) {
    throw new UserError(`${folder} holds several corpora: ${[...readers.keys()].join(', ')}. Name one of these files.`);
  }
  const shards = await findShards(folder, 1);
  if (shards.length > 0) return img2datasetReader(folder, shards);
  throw new UserError(
    [`${folder}: no corpus here. Name the file that holds the captions.`, ...faults.slice(0, 5)].join('\n'),
  );
}
