/** The safetensors format: an 8-byte header length, a JSON header, then each tensor's little-endian bytes. */
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { writeAtomically } from './atomic';
import { UserError } from './errors';
import { fromFloat16 } from './float16';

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
}

const MAX_HEADER_BYTES = 100e6; // The format's own limit.
const FLOAT_BYTES: Record<string, number> = { F64: 8, F32: 4, F16: 2, BF16: 2 };

/** Fills `into` from a position in a file. */
export function readBytes<T extends NodeJS.ArrayBufferView>(path: string, position: number, into: T): T {
  const file = openSync(path, 'r');
  try {
    if (readSync(file, into, 0, into.byteLength, position) < into.byteLength) throw damaged(path, 'it is cut short');
    return into;
  } finally {
    closeSync(file);
  }
}

function damaged(path: string, cause: string): UserError {
  return new UserError(`${path} cannot be read: ${cause}. Copy or make the file again.`);
}

const isCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((count) => Number.isSafeInteger(count) && count >= 0);

/** Reads a header's JSON. `path` only names the source in errors. */
export function parseHeader(path: string, json: Buffer): Safetensors {
  let header: unknown;
  try {
    header = JSON.parse(json.toString());
  } catch {
    throw damaged(path, 'its safetensors header is not JSON');
  }
  if (typeof header !== 'object' || header === null) throw damaged(path, 'its safetensors header lists no tensors');
  const { __metadata__: metadata, ...tensors } = header as Record<string, Record<string, unknown> | null>;
  const entries = new Map<string, TensorEntry>();
  for (const [name, entry] of Object.entries(tensors)) {
    const { dtype, shape, data_offsets: offsets } = entry ?? {};
    if (typeof dtype !== 'string' || !isCounts(shape) || !isCounts(offsets) || offsets.length !== 2)
      throw damaged(path, `tensor "${name}" lacks a valid dtype, shape or offsets`);
    const [start, end] = offsets.map((offset) => 8 + json.length + offset);
    if (Object.hasOwn(FLOAT_BYTES, dtype) && end - start !== sizeOf(shape) * FLOAT_BYTES[dtype])
      throw damaged(path, `the shape of tensor "${name}" does not fit its bytes`);
    entries.set(name, { dtype, shape, start, end });
  }
  return { path, metadata: (metadata ?? {}) as Record<string, string>, entries };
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
  if (length > MAX_HEADER_BYTES) throw damaged(path, 'it is not a safetensors file');
  const file = parseHeader(path, readBytes(path, 8, Buffer.alloc(length)));
  for (const [name, { end }] of file.entries)
    if (end > size) throw damaged(path, `it is cut short (${size} bytes, and tensor "${name}" ends at ${end})`);
  return file;
}

/** One tensor of any floating-point type, as float32. */
export function readTensor({ path, entries }: Safetensors, name: string): NamedArray {
  const entry = entries.get(name);
  if (!entry) throw damaged(path, `it has no tensor "${name}"`);
  const { dtype, shape, start } = entry;
  const size = sizeOf(shape);
  if (dtype === 'F32') return { shape, values: readBytes(path, start, new Float32Array(size)) };
  if (dtype === 'F16') return { shape, values: fromFloat16(readBytes(path, start, new Uint16Array(size))) };
  if (dtype === 'F64') return { shape, values: new Float32Array(readBytes(path, start, new Float64Array(size))) };
  if (dtype !== 'BF16') throw damaged(path, `tensor "${name}" holds ${dtype}, not floating-point numbers`);
  const bits = Uint32Array.from(readBytes(path, start, new Uint16Array(size)), (half) => half << 16);
  return { shape, values: new Float32Array(bits.buffer) };
}

/** The length and header for tensors whose bytes follow in the given order. */
export function encodeHeader(
  tensors: { name: string; dtype: string; shape: readonly number[]; bytes: number }[],
  metadata: Record<string, string>,
): Buffer {
  let offset = 0;
  const entries = tensors.map(({ name, dtype, shape, bytes }) => [
    name,
    { dtype, shape, data_offsets: [offset, (offset += bytes)] },
  ]);
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  return header;
}

/** Writes atomically. A Uint16Array is taken to hold float16 values. */
export function writeSafetensors(
  path: string,
  tensors: Record<string, { shape: readonly number[]; values: Float32Array | Uint16Array }>,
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
  return writeAtomically(path, [encodeHeader(described, metadata), ...data]);
}
