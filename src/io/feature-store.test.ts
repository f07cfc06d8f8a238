import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { FeatureStore } from './feature-store';
import { fingerprint } from './fingerprint';
import { writeSafetensors } from './safetensors';

const IDENTITY = { feature: 'edges', extractor: 'sobel@1', shape: [2, 2] } as const;
const rowOf = (photo) => Float32Array.of(photo, -photo, 0.5, photo / 4);
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

let folder;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'store test '))));
afterEach(() => rmSync(folder, { recursive: true }));

async function filled(photos, store = new FeatureStore(folder, IDENTITY)) {
  for (const photo of photos) await store.add(fingerprint(photo), rowOf(photo));
  return store;
}

function expectRows(store, photos) {
  const row = new Float32Array(4);
  expect(photos.map((photo) => (store.read(fingerprint(photo), row), [...row]))).toEqual(
    photos.map((photo) => [...rowOf(photo)]),
  );
}

async function oneShard() {
  await (await filled([1, 2, 3])).flush();
  return join(folder, readdirSync(folder)[0]);
}

test('rows come back before they are written, after it, and after reopening', async () => {
  const store = await filled(range(0, 600));
  expectRows(store, range(0, 600));
  await store.flush();
  expectRows(new FeatureStore(folder, IDENTITY), range(0, 600));
  expect(() => store.read(fingerprint(600), new Float32Array(4))).toThrow('Run extract first');
});

test('a killed process loses only the shard that it was filling', async () => {
  await filled(range(0, 300));
  writeFileSync(join(folder, 'a.safetensors.1234.partial'), 'half written');
  const store = new FeatureStore(folder, IDENTITY);
  expect(range(0, 300).filter((photo) => store.has(fingerprint(photo)))).toEqual(range(0, 256));
});

test('two writers with photos in common leave one sound store', async () => {
  const writers = await Promise.all([filled(range(0, 300)), filled(range(0, 400))]);
  await Promise.all(writers.map((writer) => writer.flush()));
  expectRows(new FeatureStore(folder, IDENTITY), range(0, 400));
});

test('two writers whose values for the same photo differ in a last bit each read their own', async () => {
  const [stores, row] = [[0, 1].map(() => new FeatureStore(folder, IDENTITY)), new Float32Array(4)];
  for (const [at, store] of stores.entries()) {
    await store.add(fingerprint(1), Float32Array.of(1 + at / 1024, 0, 0, 0));
    await store.flush();
  }
  expect(stores.map((store) => (store.read(fingerprint(1), row), row[0]))).toEqual([1, 1 + 1 / 1024]);
});

test('a shard that is cut short anywhere is set aside, and is refused by name once it is open', async () => {
  const shard = await oneShard();
  const open = new FeatureStore(folder, IDENTITY);
  const whole = readFileSync(shard);
  const notes = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  for (let size = whole.length - 1; size >= 0; size--) {
    writeFileSync(shard, whole.subarray(0, size));
    expect(new FeatureStore(folder, IDENTITY).has(fingerprint(1))).toBe(false);
    expect(notes).toHaveBeenLastCalledWith(expect.stringContaining(`${shard} is damaged: it is cut short`));
    expect(readdirSync(folder)).toEqual([`${basename(shard)}.damaged`]);
  }
  notes.mockRestore();
  writeFileSync(shard, whole.subarray(0, -1));
  expect(() => expectRows(open, [3])).toThrow(`${shard} cannot be read: it is cut short`);
});

test.each([{ extractor: 'sobel@2' }, { feature: 'corners' }, { shape: [1, 4] }])(
  'a store is refused by name where %j is wanted',
  async (change) => {
    const shard = await oneShard();
    expect(() => new FeatureStore(folder, { ...IDENTITY, ...change })).toThrow(
      `${shard} holds "edges" [2,2] by sobel@1, not`,
    );
  },
);

test('a file that is no shard is refused by name', async () => {
  const path = join(folder, 'model.safetensors');
  await writeSafetensors(path, { features: { shape: [4], values: rowOf(1) } });
  expect(() => new FeatureStore(folder, IDENTITY)).toThrow(`${path} is not a shard`);
});

test("macOS's ._ files beside the shards of a copied store are passed over", async () => {
  await oneShard();
  writeFileSync(join(folder, `._${readdirSync(folder)[0]}`), 'Mac OS X');
  expectRows(new FeatureStore(folder, IDENTITY), [1, 2, 3]);
});

test.each([[[1, 2, 3]], [[1, 2, 3, NaN]]])('the values %j are not stored', async (values) => {
  await expect(new FeatureStore(folder, IDENTITY).add(fingerprint(1), Float32Array.from(values))).rejects.toThrow(
    'sobel@1 must give 2 × 2 finite numbers',
  );
});
