/** NumPy's .npy format (numpy.lib.format): a magic string, a version, a Python dictionary, then the values. */
import { statSync } from 'node:fs';
import { UserError } from './errors';
import { readBytes, sizeOf, type TensorEntry } from './safetensors';

const MAGIC = '\x93NUMPY';
const MAX_HEADER_BYTES = 10_000; // NumPy's own limit.

/** Where the file's one array lies, in the terms of a safetensors entry. */
export function npyEntry(path: string): TensorEntry {
  const refusal = (cause: string): UserError => new UserError(`${path} cannot be read: ${cause}.`);
  const opening = readBytes(path, 0, Buffer.alloc(12));
  if (opening.toString('latin1', 0, MAGIC.length) !== MAGIC) throw refusal('it is not a .npy file');
  const lengthBytes = opening[6] === 1 ? 2 : 4;
  const length = opening.readUIntLE(8, lengthBytes);
  if (length > MAX_HEADER_BYTES) throw refusal('its header is damaged');
  const header = readBytes(path, 8 + lengthBytes, Buffer.alloc(length)).toString('latin1');

  const type = /'descr': *('[^']*'|\[)/.exec(header)?.[1];
  const order = /'fortran_order': *(True|False)/.exec(header)?.[1];
  const sides = /'shape': *\(([\d, ]*)\)/.exec(header)?.[1];
  if (!type || !order || sides === undefined) throw refusal('its header is damaged');
  const valueBytes = Number(/^'<f([248])'$/.exec(type)?.[1]);
  if (!valueBytes) throw refusal(`its type is ${type}, not little-endian floating point. Save array.astype("<f4")`);
  if (order === 'True') throw refusal('it is in Fortran order. Save numpy.ascontiguousarray(array)');

  const shape = (sides.match(/\d+/g) ?? []).map(Number);
  const start = 8 + lengthBytes + length;
  const end = start + sizeOf(shape) * valueBytes;
  const { size } = statSync(path);
  if (size !== end) throw refusal(`it has ${size} bytes, where its shape [${shape.join(', ')}] takes ${end}`);
  return { dtype: `F${valueBytes * 8}`, shape, start, end };
}
