import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { decodePhoto } from './decode';
import { extractFeatures, openPhotoReader, readFeatures } from './extraction';
import { pattern, png } from './pattern.fixture';
import { photoFiles } from './photo-files';
import { addExtractor } from './registry';

const measuring = {
  name: 'ruler',
  version: 1,
  gives: { width: [1, 1] },
  open: async () => ({
    async prepare(photo) {
      const { width } = await decodePhoto(photo, (size) => size);
      return () => ({ width: Float32Array.of(width) });
    },
    dispose() {},
  }),
};

addExtractor({
  name: 'doubler',
  version: 1,
  gives: { doubled: [1, 1] },
  needs: ['width'],
  open: async () => ({
    prepare:
      async (_, { width }) =>
      () => ({ doubled: width.map((each) => 2 * each) }),
    dispose() {},
  }),
});

let root, paths;
const WIDTHS = Array.from({ length: 20 }, (_, index) => index + 1);

beforeEach(async () => {
  addExtractor(measuring);
  root = mkdtempSync(join(tmpdir(), 'extraction test '));
  paths = WIDTHS.map((width) => join(root, `${width}.jpg`));
  for (const width of WIDTHS) writeFileSync(paths[width - 1], await png(pattern(width, 2)));
});
afterEach(() => rmSync(root, { recursive: true }));

const extract = (features, options = {}) => extractFeatures(photoFiles(paths), features, { root, ...options });
const valuesOf = ({ keys, stores }, name) =>
  [...keys.values()].map((key) => readFeatures(stores, [name], key)[name][0]);

test('bad photos are skipped and listed once, and their neighbours keep their own features', async () => {
  rmSync(paths[0]);
  writeFileSync(paths[9], 'no photo');
  writeFileSync(paths[19], '');
  const extraction = await extract(['doubled']);
  expect(Object.fromEntries(extraction.skipped.map(({ image, reason }) => [image, reason.slice(0, 12)]))).toEqual({
    [paths[0]]: 'no such file',
    [paths[9]]: 'not a readab',
    [paths[19]]: 'not a readab',
  });
  expect(extraction.skipped.length).toBe(3);
  expect(valuesOf(extraction, 'doubled')).toEqual(
    WIDTHS.filter((width) => ![1, 10, 20].includes(width)).map((width) => 2 * width),
  );
});

test('a stopped run keeps what it computed, and the next does the rest', async () => {
  const stopping = new AbortController();
  const onProgress = (done) => done === 7 && stopping.abort(new Error('stopped'));
  await expect(extract(['width'], { onProgress, signal: stopping.signal })).rejects.toThrow('stopped');
  const rest = await extract(['width']);
  expect(rest.computed).toBe(13);
  expect(valuesOf(rest, 'width')).toEqual(WIDTHS);
});

test('only a changed photo is computed again, and all are after a new version of what a feature starts from', async () => {
  await extract(['doubled']);
  writeFileSync(paths[0], await png(pattern(50, 2)));
  const changed = await extract(['doubled']);
  expect([changed.computed, valuesOf(changed, 'doubled')[0]]).toEqual([2, 100]);
  addExtractor({ ...measuring, version: 2 });
  expect((await extract(['doubled'])).computed).toBe(40);
});

test('an unknown feature is refused with the known ones', async () => {
  await expect(extract(['sigilp'])).rejects.toThrow(/"sigilp" \(known: siglip, /);
});

test('one photo gets its features without a store', async () => {
  const reader = await openPhotoReader(['doubled']);
  expect([...(await reader.features(await png(pattern(6, 2)), ['doubled'])).doubled]).toEqual([12]);
});

test('the photos of a damaged shard are extracted again, with a note', async () => {
  const { folder } = (await extract(['width'])).stores.width;
  const shard = join(folder, readdirSync(folder)[0]);
  writeFileSync(shard, Buffer.concat([readFileSync(shard).subarray(0, -2), Buffer.alloc(2)]));
  const notes = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => notes.mockRestore());
  const again = await extract(['width']);
  expect(notes).toHaveBeenCalledExactlyOnceWith(expect.stringContaining(`${shard} is damaged: row 20`));
  expect(again.computed).toBe(WIDTHS.length);
  expect(valuesOf(again, 'width')).toEqual(WIDTHS);
});
