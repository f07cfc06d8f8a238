/**
 * One feature's values for many photos: a folder of float16 safetensors shards, keyed by the fingerprint of each
 * photo's bytes. A shard appears whole and never changes, so any number of processes may add to a store at once, and
 * a killed one loses only the shard it was filling. In memory there is only an index, of 20 bytes a photo. Each row
 * has a checksum of its own, so a read checks no more than it reads.
 */
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { DamagedFile, UserError } from './errors';
import type { FeatureTable } from './feature-table';
import { fingerprint } from './fingerprint';
import { fromFloat16, isFiniteHalf, toFloat16 } from './float16';
import { openSafetensors, readBytes, sizeOf, writeSafetensors } from './safetensors';

const FORMAT = 'guided-captioning/features@1';
const SHARD_ROWS = 256;

export interface StoreIdentity {
  feature: string;
  /** `name@version` of what computed the values. */
  extractor: string;
  shape: readonly [number, number];
}

interface Shard {
  path: string;
  start: number;
  /** One for each row. A shard of release 1 has none. */
  checksums?: Uint32Array;
  isSetAside?: boolean;
}

/** Takes a damaged shard out of its store. Any other error is thrown on. */
function setAside(error: unknown): void {
  if (!(error instanceof DamagedFile)) throw error;
  const { path, fault } = error;
  try {
    renameSync(path, `${path}.damaged`);
  } catch (refusal) {
    if ((refusal as NodeJS.ErrnoException).code !== 'ENOENT') throw error; // Else another process was first.
  }
  process.stderr.write(`${path} is damaged: ${fault}. It is set aside, and its photos are extracted again.\n`);
}

export class FeatureStore implements FeatureTable {
  readonly shape: readonly [number, number];
  private readonly shards: Shard[] = [];
  /** Sorted keys, and for each its shard × SHARD_ROWS + row: the photos that were on disk when the store was opened. */
  private readonly keys: BigUint64Array;
  private readonly places: Float64Array;
  private readonly added = new Map<string, number>();
  private readonly pending = new Map<string, Uint16Array>();
  private readonly row: Uint16Array;

  constructor(
    readonly folder: string,
    private readonly identity: StoreIdentity,
  ) {
    this.shape = identity.shape;
    this.row = new Uint16Array(sizeOf(this.shape));
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.safetensors$/.test(name)) : [];
    const shardKeys = names.sort().flatMap((name) => {
      try {
        return [this.openShard(join(folder, name))];
      } catch (error) {
        setAside(error);
        return [];
      }
    });
    this.keys = new BigUint64Array(shardKeys.reduce((count, keys) => count + keys.length, 0));
    shardKeys.reduce((offset, keys) => (this.keys.set(keys, offset), offset + keys.length), 0);
    this.keys.sort();
    this.places = new Float64Array(this.keys.length);
    shardKeys.forEach((keys, shard) =>
      keys.forEach((key, row) => (this.places[this.search(key)] = shard * SHARD_ROWS + row)),
    );
  }

  has(key: string): boolean {
    return this.pending.has(key) || this.placeOf(key) !== undefined;
  }

  read(key: string, into: Float32Array): void {
    fromFloat16(this.pending.get(key) ?? this.readRow(key), into);
  }

  /** Checks the rows of these photos, and sets each damaged shard aside: the store then lacks its photos. */
  verify(keys: Iterable<string>): void {
    for (const key of keys) {
      const place = this.placeOf(key);
      try {
        if (place !== undefined) this.readRow(key);
      } catch (error) {
        setAside(error);
        this.shardAt(place!).isSetAside = true;
      }
    }
  }

  async add(key: string, values: Float32Array): Promise<void> {
    const { extractor, feature, shape } = this.identity;
    if (values.length !== this.row.length || !values.every(Number.isFinite))
      throw new UserError(`${extractor} must give ${shape.join(' × ')} finite numbers as "${feature}".`);
    this.pending.set(key, toFloat16(values));
    if (this.pending.size === SHARD_ROWS) await this.flush();
  }

  /** Writes the rows added since the last shard. */
  async flush(): Promise<void> {
    const keys = [...this.pending.keys()];
    if (keys.length === 0) return;
    const values = new Uint16Array(keys.length * this.row.length);
    [...this.pending.values()].forEach((row, index) => values.set(row, index * row.length));
    // Two processes may extract the same photos, and differ in a last bit. Neither may replace the other's shard.
    const path = join(this.folder, `${fingerprint([keys, crc32(values)])}.safetensors`);
    const { feature, extractor } = this.identity;
    const features = { shape: [keys.length, ...this.shape], values, byRow: true };
    await writeSafetensors(path, { features }, { format: FORMAT, feature, extractor, keys: keys.join(' ') });
    this.openShard(path);
    keys.forEach((key, row) => this.added.set(key, (this.shards.length - 1) * SHARD_ROWS + row));
    this.pending.clear();
  }

  /** Checks a shard against this store, remembers where its rows start, and returns its keys. */
  private openShard(path: string): BigUint64Array {
    const { metadata, entries, checksums } = openSafetensors(path);
    const entry = entries.get('features');
    const keys = String(metadata.keys).match(/\b[0-9a-f]{16}\b/g) ?? [];
    if (metadata.format !== FORMAT || entry?.dtype !== 'F16' || entry.shape[0] !== keys.length)
      throw new UserError(`${path} is not a shard in the format ${FORMAT}. Move it out of the store.`);
    const { feature, extractor, shape } = this.identity;
    const made = `"${metadata.feature}" [${entry.shape.slice(1)}] by ${metadata.extractor}`;
    const wanted = `"${feature}" [${shape}] by ${extractor}`;
    if (made !== wanted) throw new UserError(`${path} holds ${made}, not ${wanted}. Use another store folder.`);
    this.shards.push({ path, start: entry.start, checksums: checksums?.get('features') });
    return BigUint64Array.from(keys, (key) => BigInt(`0x${key}`));
  }

  /** The first position whose key is not below `key`. */
  private search(key: bigint): number {
    let [low, high] = [0, this.keys.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.keys[middle] < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private placeOf(key: string): number | undefined {
    const number = BigInt(`0x${key}`);
    const position = this.search(number);
    const place = this.added.get(key) ?? (this.keys[position] === number ? this.places[position] : undefined);
    return place === undefined || this.shardAt(place).isSetAside ? undefined : place;
  }

  private shardAt(place: number): Shard {
    return this.shards[Math.floor(place / SHARD_ROWS)];
  }

  private readRow(key: string): Uint16Array {
    const place = this.placeOf(key);
    if (place === undefined) throw new UserError(`${this.folder} has no features for photo ${key}. Run extract first.`);
    const [{ path, start, checksums }, index] = [this.shardAt(place), place % SHARD_ROWS];
    const row = readBytes(path, start + index * this.row.byteLength, this.row);
    if (checksums ? crc32(row) === checksums[index] : row.every(isFiniteHalf)) return row;
    const fault = checksums ? 'does not match its checksum' : 'holds NaN or an infinite value';
    throw new DamagedFile(
      path,
      `row ${index + 1} ${fault}`,
      'Delete it and run this again: its photos are then extracted.',
    );
  }
}
