/** Features that a user computed elsewhere, read by row from their own file and keyed by image id. */
import { existsSync, statSync } from 'node:fs';
import { extname, win32 } from 'node:path';
import { UserError } from './errors';
import { npyEntry } from './feature-files-npy';
import { bottomUpRows } from './feature-files-tsv';
import type { FeatureRows, FeatureTable } from './feature-table';
import { readLines } from './lines';
import { openSafetensors, readTensor, type TensorEntry } from './safetensors';

export interface FeatureFileOptions {
  /** The image id of each row of an array, or a text file with one id a line. By default NAME.ids.txt beside it. */
  ids?: string | readonly string[];
}

export interface FeatureFile extends FeatureTable {
  /** The lines of a bottom-up TSV that could not be used, each with its place and cause. */
  readonly skipped: readonly string[];
}

async function readIds(path: string): Promise<string[]> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new UserError(`${path}: no such file. It should hold the image id of each row of features, one a line.`);
  const ids: string[] = [];
  for await (const { text } of readLines(path)) ids.push(text.trim());
  return ids.slice(0, ids.findLastIndex(Boolean) + 1);
}

function numbered(ids: readonly string[], source: string): Map<string, number> {
  const numbers = new Map<string, number>();
  ids.forEach((id, number) => {
    if (id === '') throw new UserError(`${source}: id ${number + 1} is empty.`);
    if (numbers.has(id)) throw new UserError(`${source}: id ${number + 1}, "${id}", is there twice.`);
    numbers.set(id, number);
  });
  return numbers;
}

function photoShape(path: string, shape: number[]): [number, number] {
  if (shape.length < 1 || shape.length > 2 || shape.includes(0))
    throw new UserError(`${path}: one photo's features are [${shape.join(', ')}], not [width] or [regions, width].`);
  return shape.length === 1 ? [1, shape[0]] : [shape[0], shape[1]];
}

function readEntry(path: string, name: string, entry: TensorEntry): Float32Array {
  return readTensor({ path, metadata: {}, entries: new Map([[name, entry]]) }, name).values;
}

/** One array of [photos, width] or [photos, regions, width]. */
async function stackedRows(path: string, entry: TensorEntry, ids: string | readonly string[]): Promise<FeatureRows> {
  const [count, ...sides] = entry.shape;
  const shape = photoShape(path, sides);
  const source = typeof ids === 'string' ? ids : `The ids of ${path}`;
  const numbers = numbered(typeof ids === 'string' ? await readIds(ids) : ids, source);
  if (numbers.size !== count) throw new UserError(`${source}: ${numbers.size} ids for the ${count} rows of ${path}.`);
  const rowBytes = (entry.end - entry.start) / count;
  const read = (number: number): Float32Array => {
    const start = entry.start + number * rowBytes;
    return readEntry(path, 'features', { ...entry, shape, start, end: start + rowBytes });
  };
  return { shape, numbers, skipped: [], read };
}

/** A tensor for each photo, named by its id. */
function namedRows(path: string, entries: [string, TensorEntry][]): FeatureRows {
  if (entries.length === 0) throw new UserError(`${path}: the file holds no features.`);
  const [firstName, { shape }] = entries[0];
  const odd = entries.find(([, entry]) => String(entry.shape) !== String(shape));
  if (odd) {
    throw new UserError(
      `${path}: "${odd[0]}" is [${odd[1].shape}], but "${firstName}" is [${shape}]. ` +
        'Save a tensor of one shape for each photo, or a single tensor named "features".',
    );
  }
  const numbers = new Map(entries.map(([id], number) => [id, number]));
  return { shape: photoShape(path, shape), numbers, skipped: [], read: (row) => readEntry(path, ...entries[row]) };
}

export const idsBeside = (path: string): string => `${path.slice(0, path.length - extname(path).length)}.ids.txt`;

async function rowsOf(path: string, ids: FeatureFileOptions['ids']): Promise<FeatureRows> {
  const extension = extname(path).toLowerCase();
  if (extension === '.npy') return stackedRows(path, npyEntry(path), ids ?? idsBeside(path));
  if (extension === '.safetensors') {
    const { entries } = openSafetensors(path);
    const isStacked = entries.size === 1 && (ids !== undefined || existsSync(idsBeside(path)));
    const stacked = isStacked ? [...entries.values()][0] : entries.get('features');
    return stacked ? stackedRows(path, stacked, ids ?? idsBeside(path)) : namedRows(path, [...entries]);
  }
  // The published files come in parts, named as in karpathy_train_resnet101_faster_rcnn_genome.tsv.0.
  if (/\.tsv(\.\d+)?$/i.test(path)) return bottomUpRows(path);
  throw new UserError(`${path}: features are read from .npy, .safetensors and bottom-up .tsv files.`);
}

/** What a feature file may call a corpus's image: val2014/COCO_val2014_000000000042.jpg is 42 in a bottom-up TSV. */
function namesOf(image: string): string[] {
  const { base, name } = win32.parse(image);
  return [image, base, name, name.replace(/^(COCO_[a-z]+\d{4}_)?(?=\d{12}$)0*/, '')];
}

/** Indexes the file, and leaves its values on disk. No file stays open between reads. */
export async function openFeatureFile(path: string, options: FeatureFileOptions = {}): Promise<FeatureFile> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UserError(`${path}: no such file.`);
  const { shape, numbers, skipped, read } = await rowsOf(path, options.ids);
  const numberOf = (image: string): number | undefined =>
    numbers.get(image) ?? numbers.get(namesOf(image).find((name) => numbers.has(name)) ?? image);
  return {
    shape,
    skipped,
    has: (image) => numberOf(image) !== undefined,
    read(image, into) {
      const number = numberOf(image);
      if (number === undefined) {
        const hint = skipped.length > 0 ? `Lines skipped: ${skipped.length}, as in ${skipped[0]}` : '';
        const [first] = numbers.keys();
        throw new UserError(`${path} has no features for "${image}" (its ids look like "${first}"). ${hint}`.trim());
      }
      const values = read(number);
      if (!values.every(Number.isFinite)) throw new UserError(`${path}: "${image}" has a NaN or infinite value.`);
      into.set(values);
    },
  };
}
