/** The kit's own JSON in the cache, with a checksum. Whoever reads it can make it again. */
import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { writeAtomically } from './atomic';
import { fingerprint } from './fingerprint';
import { cachePath } from './paths';

/** A path that ends in .gz is compressed. */
export function writeChecked(path: string, value: unknown): Promise<void> {
  const text = `${JSON.stringify({ checksum: fingerprint(value), value })}\n`;
  return writeAtomically(path, path.endsWith('.gz') ? gzipSync(text, { level: 9 }) : text);
}

/** What `writeChecked` wrote. It is `undefined` for a missing file, and for any other, of which `onDamage` is told. */
export function readChecked<Value>(path: string, onDamage?: (message: string) => void): Value | undefined {
  if (!existsSync(path)) return undefined;
  const bytes = readFileSync(path);
  try {
    const text = String(path.endsWith('.gz') ? gunzipSync(bytes) : bytes);
    const { checksum, value } = JSON.parse(text) as { checksum: string; value: Value };
    if (checksum === fingerprint(value)) return value;
  } catch {
    // Text that is not JSON, or has no value, fails its checksum like any other damage.
  }
  onDamage?.(`${path} does not match its checksum, and is made again.`);
  return undefined;
}

/** The result of `work`, which runs only if that folder of the cache has no whole file for `key`. */
export async function cachedJson<Value>(
  folder: string,
  key: unknown[],
  work: () => Promise<Value>,
  onDamage?: (message: string) => void,
): Promise<Value> {
  const path = cachePath(folder, `${fingerprint(key)}.json`);
  const kept = readChecked<Value>(path, onDamage);
  if (kept !== undefined) return kept;
  const value = await work();
  await writeChecked(path, value);
  return value;
}
