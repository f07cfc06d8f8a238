/** No stored file, however damaged, gives other numbers than it was given. Downloaded weights: vision/pretrained.test.ts. */
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readChecked, writeChecked } from './checked-json';
import { damagedCopies } from './damage.fixture';
import { DamagedFile } from './errors';
import { FeatureStore } from './feature-store';
import { fingerprint } from './fingerprint';
import { toFloat16 } from './float16';
import { packagePath } from './paths';
import { encodeHeader, openSafetensors, readTensor, writeSafetensors } from './safetensors';

let folder, notes;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'damage test '));
  notes = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
});
afterEach(() => {
  notes.mockRestore();
  rmSync(folder, { recursive: true });
});

const numbers = (count, from = 1) => Float32Array.from({ length: count }, (_, at) => from + at / 4);
const IDENTITY = { feature: 'edges', extractor: 'sobel@1', shape: [2, 16] } as const;
const KEYS = [1, 2, 3, 4].map(fingerprint);

function readAll(path) {
  const file = openSafetensors(path);
  return [file.metadata, [...file.entries.keys()].map((name) => [name, readTensor(file, name)])];
}

async function weights() {
  const path = join(folder, 'model.safetensors');
  const tensors = {
    first: { shape: [4, 9], values: numbers(36) },
    second: { shape: [36], values: toFloat16(numbers(36)) },
  };
  await writeSafetensors(path, tensors, {
    format: 'guided-captioning/checkpoint@1',
    history: '{"step":30,"loss":1.25}',
  });
  return path;
}

async function shard() {
  const store = new FeatureStore(folder, IDENTITY);
  for (const [row, key] of KEYS.entries()) await store.add(key, numbers(32, row));
  await store.flush();
  return join(folder, readdirSync(folder)[0]);
}

function rowOf(store, key) {
  const row = new Float32Array(32);
  store.read(key, row);
  return row;
}

function sameOrRefused(read, expected, path) {
  let found;
  try {
    found = read();
  } catch (error) {
    expect(error).toBeInstanceOf(DamagedFile);
    return expect(error.message).toContain(path);
  }
  expect(found).toEqual(expected);
}

function forAnyDamage(path, check) {
  const property = fc.property(damagedCopies(readFileSync(path)), (bytes) => {
    writeFileSync(path, bytes);
    check();
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
}

test('weights and their metadata, as a checkpoint or a training state has them, come back whole or are refused', async () => {
  const path = await weights();
  const expected = readAll(path);
  forAnyDamage(path, () => sameOrRefused(() => readAll(path), expected, path));
});

test("no change of one bit in a header goes unnoticed, not even in a checksum's own key", async () => {
  const path = await weights();
  const whole = readFileSync(path);
  for (let at = 8; at <= whole.lastIndexOf('}}'); at++) {
    writeFileSync(path, whole.with(at, whole[at] ^ 1));
    expect(() => openSafetensors(path), `byte ${at}`).toThrow(DamagedFile);
  }
});

test("a shard's rows come back whole, or are refused, or the shard is set aside with a note", async () => {
  const path = await shard();
  forAnyDamage(path, () => {
    notes.mockClear();
    const store = new FeatureStore(folder, IDENTITY);
    const held = () => KEYS.filter((key) => store.has(key));
    for (const key of held()) sameOrRefused(() => rowOf(store, key), numbers(32, KEYS.indexOf(key)), path);
    store.verify(KEYS);
    if (held().length === 0)
      expect(notes).toHaveBeenCalledExactlyOnceWith(expect.stringContaining(`${path} is damaged`));
    else expect(KEYS.map((key) => rowOf(store, key))).toEqual(KEYS.map((_, row) => numbers(32, row)));
  });
});

test('cached JSON comes back whole, or counts as missing with a note', async () => {
  const [path, value] = [
    join(folder, 'captions.json'),
    { 7: [0.125, 3019], captions: ['a café', 'two dogs on grass'] },
  ];
  const onDamage = vi.fn();
  expect(readChecked(path, onDamage)).toBeUndefined();
  await writeChecked(path, value);
  expect(readChecked(path, onDamage)).toEqual(value);
  expect(onDamage).not.toHaveBeenCalled();
  forAnyDamage(path, () => {
    const found = readChecked(path, onDamage.mockClear());
    expect(found).toEqual(onDamage.mock.calls.length > 0 ? undefined : value);
  });
});

test("release 1's files have no checksum: they open, unless they hold NaN", () => {
  const path = join(folder, 'old.safetensors');
  const write = (shape, values, metadata) => {
    const header = encodeHeader([{ name: 'features', dtype: 'F16', shape, bytes: 2 * values.length }], metadata);
    writeFileSync(path, Buffer.concat([header, Buffer.from(toFloat16(values).buffer)]));
  };
  const { feature, extractor } = IDENTITY;
  const metadata = { format: 'guided-captioning/features@1', feature, extractor, keys: KEYS[0] };
  const readers = [
    () => readTensor(openSafetensors(path), 'features').values,
    () => rowOf(new FeatureStore(folder, IDENTITY), KEYS[0]),
  ];
  write([1, 2, 16], numbers(32), metadata);
  for (const read of readers) expect(read()).toEqual(numbers(32));
  write([1, 2, 16], numbers(32).with(5, NaN), metadata);
  for (const read of readers) expect(read).toThrow(/old\.safetensors cannot be read: .* holds NaN/);
});

test.each(['model/model', 'labels/labels'])('the shipped %s has checksums, and matches them', (name) => {
  const file = openSafetensors(packagePath('data', `${name}.safetensors`));
  expect([...file.checksums.keys()]).toEqual([...file.entries.keys()]);
  for (const tensor of file.entries.keys()) readTensor(file, tensor);
});
