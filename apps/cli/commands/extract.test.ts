import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { pattern, png } from '../../../src/vision/pattern.fixture';
import { addExtractor } from '../../../src/vision/registry';
import * as extract from './extract';
import * as suggest from './suggest';

let folder, notes;

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), 'extract test '));
  vi.stubEnv('GUIDED_CAPTIONING_CACHE', join(folder, 'cache')).stubEnv('HF_HUB_OFFLINE', '1');
  mkdirSync(join(folder, 'images'));
  for (const size of [8, 9, 10]) writeFileSync(join(folder, 'images', `${size}.png`), await png(pattern(size, size)));
  writeFileSync(join(folder, 'images', 'page.jpg'), '<html></html>');
  const rows = ['8.png,a,train', '8.png,b,train', '9.png,c,train', '10.png,d,test', 'page.jpg,e,dev', 'gone.jpg,f,dev'];
  writeFileSync(join(folder, 'captions.csv'), ['image,caption,split', ...rows].join('\n'));
  notes = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
});

afterEach(() => {
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

async function run({ define }, ...words) {
  const command = new Command().option('--json').exitOverride();
  define(command);
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  await command.parseAsync([...words, '--json'], { from: 'user' });
  return JSON.parse(write.mock.lastCall[0]);
}

const extractWith = (...flags) => run(extract, folder, '--features', 'scenes-global', ...flags);

test('extract lists the photos that it skips, and computes nothing twice', async () => {
  const result = await extractWith();
  expect(result).toMatchObject({ photos: 3, computed: 3, skipped: [{ image: 'gone.jpg' }, { image: 'page.jpg' }] });
  expect(notes.mock.calls.join('')).toMatch(
    /skipped 2 of 5 photos:\n {2}gone.jpg: no such.*\n {2}page.jpg: not a readable/,
  );
  expect(await extractWith()).toMatchObject({ photos: 3, computed: 0 });
});

test('the parts of a corpus add up to it', async () => {
  expect([(await extractWith('--part', '1/2')).computed, (await extractWith('--part', '2/2')).computed]).toEqual([
    2, 1,
  ]);
  await expect(extractWith('--part', '3/2')).rejects.toThrow('such as 2/4');
});

test('a split with no readable photo is an error', async () => {
  expect(await extractWith('--split', 'test')).toMatchObject({ photos: 1, skipped: [] });
  await expect(extractWith('--split', 'dev')).rejects.toThrow('No photo could be read');
});

test('suggest answers for each readable photo, in the order given', async () => {
  const classes = (photo) => Object.assign(new Float32Array(91), { [photo.readUInt32BE(16)]: 0.75 });
  const prepare = async (photo) => () => ({ 'detr-classes': classes(photo), siglip: new Float32Array(768).fill(1) });
  const gives = { 'detr-classes': [1, 91], siglip: [1, 768] };
  addExtractor({ name: 'class-by-width', version: 1, gives, open: async () => ({ prepare, dispose() {} }) });
  writeFileSync(join(folder, 'labels.txt'), 'dog\n');
  const [nine, gone, eight] = ['9.png', 'gone.jpg', '8.png'].map((name) => join(folder, 'images', name));
  const flags = ['--labels', join(folder, 'labels.txt'), '--labeller-threshold', '0'];
  const labeller = [{ label: 'dog', confidence: expect.any(Number) }];
  expect(await run(suggest, nine, gone, eight, ...flags)).toEqual([
    { image: nine, detector: [{ label: 'boat', confidence: 0.75 }], labeller },
    { image: eight, detector: [{ label: 'truck', confidence: 0.75 }], labeller },
  ]);
  expect(notes.mock.calls.join('')).toContain(`${gone}: no such file`);
});
