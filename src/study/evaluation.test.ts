import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { beforeEach, expect, test, vi } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { imageMatch } from '../vision/match';
import { runStudy } from './run-study';
import { quickStudy, temporaryCache } from './study.fixture';

vi.mock('../vision/match', () => ({ imageMatch: vi.fn(async (pairs) => pairs.map(() => 0.1)) }));

let data;
const paint = (background) =>
  sharp({ create: { width: 8, height: 8, channels: 3, background } }).toFile(join(data, 'a.png'));

beforeEach(async () => {
  temporaryCache();
  vi.mocked(imageMatch).mockClear();
  data = temporaryFolder();
  writeFileSync(join(data, 'mine.csv'), 'image,caption,guide,split\na.png,a red wall,wall,dev\n');
  await paint('red');
});

const run = async (tables) => {
  const corpora = { mine: { path: 'mine.csv' }, other: { scenes: 'sentences', size: 'smoke' } };
  const all = {
    other: { rows: [{ corpus: 'other', variant: 'output = T' }] },
    matched: { metrics: ['match'], rows: [{ corpus: 'mine', variant: 'output = T' }] },
  };
  return runStudy(await quickStudy({ corpora, tables: all }, data), { tables });
};

test('image match is scored once, whichever tables are made beside it', async () => {
  await run(['matched']);
  expect((await run(['other', 'matched'])).tables.matched[0].Match).toBeCloseTo(0.1);
  expect(imageMatch).toHaveBeenCalledTimes(1);
});

test('image match is scored again when a photo changes under its name', async () => {
  await run(['matched']);
  await paint('blue');
  await run(['matched']);
  expect(imageMatch).toHaveBeenCalledTimes(2);
});
