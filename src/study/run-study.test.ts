import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { readChecked, writeChecked } from '../io/checked-json';
import { ready } from '../tensor/backend';
import * as graph from '../tensor/graph';
import { planStudy } from './plan';
import { runStudy } from './run-study';
import { quickStudy, temporaryCache, watched as run } from './study.fixture';

const disk = vi.hoisted(() => ({ writesLeft: Infinity }));
vi.mock('node:fs/promises', async (original) => {
  const fs = await original<typeof import('node:fs/promises')>();
  const writeFile = async (file, content) => {
    if (disk.writesLeft-- > 0) return fs.writeFile(file, content);
    await fs.writeFile(file, 'the first few bytes');
    throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  };
  return { ...fs, writeFile };
});

let cache;
beforeAll(ready);
beforeEach(() => {
  cache = temporaryCache();
  disk.writesLeft = Infinity;
});

const withRows = (...rows) => quickStudy({ tables: { scores: { rows } } });
const TWO = { corpus: 'sentences', variant: ['T', 'T+G'] };

test('a second call trains nothing, and a changed setting trains only what depends on it', async () => {
  const first = await run(await withRows(TWO));
  expect(first.trained).toEqual(['sentences T', 'sentences T+G']);
  expect(await run(await withRows(TWO))).toMatchObject({ trained: [], tables: first.tables });
  const more = await withRows(TWO, { corpus: 'sentences', variant: 'T', training: { seed: [1, 2] } });
  expect((await run(more)).trained).toEqual(['sentences T, seed 2']);
});

test('captions are counted while they are written, and not when they are found', async () => {
  const [study, onCaptioning] = [await quickStudy(), vi.fn()];
  await run(study, { onCaptioning });
  const [what, done, total] = onCaptioning.mock.lastCall;
  expect([what, done]).toEqual(['sentences T+G, test dev on sentences', total]);
  await run(study, { onCaptioning: onCaptioning.mockClear() });
  expect(onCaptioning).not.toHaveBeenCalled();
});

test('a run made by other code is named as stale, and is trained again only when asked', async () => {
  const study = await quickStudy();
  const record = join((await run(study)).runs[0].folder, 'run.json');
  await writeChecked(record, { ...readChecked(record), code: 'other' });
  expect(await run(study)).toMatchObject({
    trained: [],
    notes: expect.arrayContaining([expect.stringMatching(/T\+G: stale/)]),
  });
  expect((await run(study, { retrain: true })).trained).toEqual(['sentences T+G']);
  expect((await run(study, { retrain: true })).trained).toEqual([]);
});

test('wherever the disk fills, nothing finished is lost and the study ends as an unbroken one does', async () => {
  const study = await withRows(TWO);
  const { tables } = await run(study);
  const full = temporaryCache();
  let [result, failures] = [undefined, 0];
  while (!result && failures < 30) {
    disk.writesLeft = 2;
    result = await run(study).catch((error) => void (expect(error.message).toMatch(/the disk is full/), failures++));
    expect(readdirSync(full, { recursive: true }).filter((name) => String(name).endsWith('.partial'))).toEqual([]);
  }
  expect(failures).toBeGreaterThan(3);
  expect(result.tables).toEqual(tables);
});

test('an interrupted study stops, and goes on when run again', async () => {
  const [study, controller] = [await quickStudy(), new AbortController()];
  const onProgress = (_, { step }) => step === 2 && controller.abort();
  await expect(runStudy(study, { onProgress, signal: controller.signal })).rejects.toThrow(/abort/i);
  const steps = [];
  await runStudy(study, { onProgress: (_, { step, earlier }) => earlier || steps.push(step) });
  expect(steps).toEqual([3, 4]);
});

test('the results hold our captions, and neither a reference nor a path of this machine', async () => {
  const out = temporaryFolder();
  await run(await withRows({ corpus: 'sentences', variant: ['output = T', 'G'] }), { out });
  const texts = readdirSync(out, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');
  expect(texts).toMatch(/scene-0-0008.png,(\w+),\1,/);
  for (const secret of ['top left corner', cache, process.cwd()]) expect(texts).not.toContain(secret);
});

test('a plan lists each run once, with its steps, and stores nothing', async () => {
  const plan = await planStudy(
    await withRows(TWO, { corpus: 'sentences', variant: ['T', 'output = T'], test: 'test' }),
  );
  expect(plan.runs.map(({ name, steps }) => [name, steps])).toEqual([
    ['sentences T', 4],
    ['sentences T+G', 4],
  ]);
  expect(plan.corpora).toMatchObject([{ name: 'sentences', photos: 60 }]);
  expect(plan.hours).toBeGreaterThan(0);
  expect(readdirSync(cache)).toEqual(['native']);
});

test('the steps that a plan times warn of nothing', async () => {
  const spies = [vi.spyOn(console, 'warn'), vi.spyOn(graph, 'hasBfloat16').mockReturnValue(false)];
  await planStudy(await withRows({ ...TWO, training: { precision: 'bfloat16' } }));
  expect(spies[1]).toHaveBeenCalled();
  expect(spies[0]).not.toHaveBeenCalled();
  for (const spy of spies) spy.mockRestore();
});
