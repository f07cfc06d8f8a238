/**
 * The safetensors format: an 8-byte header length, a JSON header, then each tensor's little-endian bytes. The files
 * that we write keep two checksums in their metadata, one of the header and one of the values.
 */
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { writeAtomically } from './atomic';
import { DamagedFile, UserError } from './errors';
import { fromBfloat16, fromFloat16 } from './float16';

export interface NamedArray {
  shape: readonly number[];
  values: Float32Array;
}

export interface TensorEntry {
  dtype: string;
  shape: number[];
  /** Byte positions in the file. */
  start: number;
  end: number;
}

export interface Safetensors {
  path: string;
  metadata: Record<string, string>;
  entries: Map<string, TensorEntry>;
  /** By tensor, the CRC-32 of each of its equal parts. Files of release 1, and those of other programs, have none. */
  checksums?: Map<string, Uint32Array>;
}

const MAX_HEADER_BYTES = 100e6; // The format's own limit.
const FLOATS: Record<string, { bytes: number; read(buffer: ArrayBuffer): Float32Array }> = {
  F64: { bytes: 8, read: (buffer) => new Float32Array(new Float64Array(buffer)) },
  F32: { bytes: 4, read: (buffer) => new Float32Array(buffer) },
  F16: { bytes: 2, read: (buffer) => fromFloat16(new Uint16Array(buffer)) },
  BF16: { bytes: 2, read: (buffer) => fromBfloat16(new Uint16Array(buffer)) },
};
/** A file that has either key must have both, so damage to one of them cannot turn the checks off. */
const HEADER_CHECKSUM = 'guided-captioning/header-crc32';
const VALUE_CHECKSUMS = 'guided-captioning/values-crc32';

/** Fills `into` from a position in a file. */
export function readBytes<T extends NodeJS.ArrayBufferView>(path: string, position: number, into: T): T {
  const file = openSync(path, 'r');
  try {
    if (readSync(file, into, 0, into.byteLength, position) < into.byteLength)
      throw new DamagedFile(path, 'it is cut short');
    return into;
  } finally {
    closeSync(file);
  }
}

const hex = (checksum: number): string => checksum.toString(16).padStart(8, '0');

function headerChecksum(metadata: Record<string, string>, tensors: object): string {
  return hex(crc32(JSON.stringify([metadata, tensors])));
}

const isCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((count) => Number.isSafeInteger(count) && count >= 0);

/** Reads a header's JSON. `path` only names the source in errors. */
export function parseHeader(path: string, json: Buffer): Safetensors {
  let header: unknown;
  try {
    header = JSON.parse(json.toString());
  } catch {
    throw new DamagedFile(path, 'its safetensors header is not JSON');
  }
  if (typeof header !== 'object' || header === null)
    throw new DamagedFile(path, 'its safetensors header lists no tensors');
  const { __metadata__: metadata, ...tensors } = header as Record<string, Record<string, unknown> | null>;
  const entries = new Map<string, TensorEntry>();
  for (const [name, entry] of Object.entries(tensors)) {
    const { dtype, shape, data_offsets: offsets } = entry ?? {};
    if (typeof dtype !== 'string' || !isCounts(shape) || !isCounts(offsets) || offsets.length !== 2)
      throw new DamagedFile(path, `tensor "${name}" lacks a valid dtype, shape or offsets`);
    const [start, end] = offsets.map((offset) => 8 + json.length + offset);
    if (Object.hasOwn(FLOATS, dtype) && end - start !== sizeOf(shape) * FLOATS[dtype].bytes)
      throw new DamagedFile(path, `the shape of tensor "${name}" does not fit its bytes`);
    entries.set(name, { dtype, shape, start, end });
  }
  const { [HEADER_CHECKSUM]: ofHeader, ...covered } = (metadata ?? {}) as Record<string, string>;
  const { [VALUE_CHECKSUMS]: ofValues, ...own } = covered;
  if (ofHeader === undefined && ofValues === undefined) return { path, metadata: own, entries };
  if (ofHeader !== headerChecksum(covered, tensors))
    throw new DamagedFile(path, 'its header does not match its checksum');
  const lists = ofValues
    .split(' ')
    .map((list) => Uint32Array.from(list.match(/.{8}/g) ?? [], (sum) => parseInt(sum, 16)));
  const checksums = new Map([...entries.keys()].map((name, index) => [name, lists[index]]));
  return { path, metadata: own, entries, checksums };
}

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, side) => size * side, 1);
}

/** Reads and checks the header. Tensors are read later, one by one. */
export function openSafetensors(path: string): Safetensors {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new UserError(`${path}: no such file.`);
  const { size } = found;
  const length = Number(readBytes(path, 0, Buffer.alloc(8)).readBigUInt64LE());
  if (length > MAX_HEADER_BYTES) throw new DamagedFile(path, 'it is not a safetensors file');
  const file = parseHeader(path, readBytes(path, 8, Buffer.alloc(length)));
  for (const [name, { end }] of file.entries)
    if (end > size) throw new DamagedFile(path, `it is cut short (${size} bytes, and tensor "${name}" ends at ${end})`);
  return file;
}

/** The checksum of each of `count` equal parts. */
function checksumsOf({ buffer, byteOffset, byteLength }: NodeJS.ArrayBufferView, count: number): number[] {
  const size = byteLength / count;
  return Array.from({ length: count }, (_, part) => crc32(new Uint8Array(buffer, byteOffset + part * size, size)));
}

/** One tensor of any floating-point type, as float32, checked against its checksum. */
export function readTensor({ path, metadata, entries, checksums }: Safetensors, name: string): NamedArray {
  const entry = entries.get(name);
  if (!entry) throw new DamagedFile(path, `it has no tensor "${name}"`);
  const { dtype, shape, start, end } = entry;
  if (!Object.hasOwn(FLOATS, dtype))
    throw new DamagedFile(path, `tensor "${name}" holds ${dtype}, not floating-point numbers`);
  const bytes = readBytes(path, start, new Uint8Array(end - start));
  const expected = checksums?.get(name);
  if (expected && checksumsOf(bytes, expected.length).some((found, part) => found !== expected[part]))
    throw new DamagedFile(path, `tensor "${name}" does not match its checksum`);
  const values = FLOATS[dtype].read(bytes.buffer);
  if (!expected && String(metadata.format).startsWith('guided-captioning/') && !values.every(Number.isFinite))
    throw new DamagedFile(path, `tensor "${name}" holds NaN or an infinite value`);
  return { shape, values };
}

type Described = { name: string; dtype: string; shape: readonly number[]; bytes: number };

function entriesOf(tensors: Described[]): object {
  let offset = 0;
  return Object.fromEntries(
    tensors.map(({ name, dtype, shape, bytes }) => [name, { dtype, shape, data_offsets: [offset, (offset += bytes)] }]),
  );
}

/** The length and header for tensors whose bytes follow in the given order. */
export function encodeHeader(tensors: Described[], metadata: Record<string, string>): Buffer {
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...entriesOf(tensors) }));
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  return header;
}

/**
 * Writes atomically, with checksums. A Uint16Array is taken to hold float16 values. A tensor that will be read `byRow`
 * gets a checksum for each step along its first axis.
 */
export function writeSafetensors(
  path: string,
  tensors: Record<string, { shape: readonly number[]; values: Float32Array | Uint16Array; byRow?: boolean }>,
  metadata: Record<string, string> = {},
): Promise<void> {
  const described = Object.entries(tensors).map(([name, { shape, values }]) => ({
    name,
    dtype: values instanceof Float32Array ? 'F32' : 'F16',
    shape,
    bytes: values.byteLength,
  }));
  const data = Object.values(tensors).map(({ values }) =>
    Buffer.from(values.buffer, values.byteOffset, values.byteLength),
  );
  const ofValues = Object.values(tensors).map(({ shape, values, byRow }) =>
    checksumsOf(values, byRow ? shape[0] : 1)
      .map(hex)
      .join(''),
  );
  const covered = { ...metadata, [VALUE_CHECKSUMS]: ofValues.join(' ') };
  const header = encodeHeader(described, {
    [HEADER_CHECKSUM]: headerChecksum(covered, entriesOf(described)),
    ...covered,
  });
  return writeAtomically(path, [header, ...data]);
}
