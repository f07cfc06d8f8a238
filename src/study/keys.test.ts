/** A run's key is made of all that the run depends on, and of nothing else. */
import { statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { addExtractor } from '../vision/registry';
import { jobOf } from './jobs';
import { needsOf } from './needs';
import { askedOf, rowsOf } from './rows';
import { captionTable, quickStudy, temporaryCache } from './study.fixture';
import { Workspace } from './workspace';

beforeEach(() => void temporaryCache());

async function firstKey(changes, data?) {
  const study = await quickStudy(changes, data);
  return (await jobOf(new Workspace(study, needsOf(study, askedOf(study, ['scores'])), {}), rowsOf(study, 'scores')[0]))
    .key;
}

const rows = (corpus, ...variant) => ({ tables: { scores: { rows: [{ corpus, variant }] } } });
const IDS = Array.from({ length: 12 }, (_, at) => `p${at}.jpg`);
const OWN = { corpora: { mine: { path: 'mine.csv' } }, features: { G: { file: 'g.npy', ids: 'ids.txt' } } };

function npy(value) {
  const header = `${"{'descr': '<f4', 'fortran_order': False, 'shape': (12, 2), }".padEnd(117)}\n`;
  const values = Buffer.from(new Float32Array(24).fill(value).buffer);
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}`, 'latin1'), values]);
}

function ownFiles() {
  const data = temporaryFolder({ 'mine.csv': captionTable(12, 4), 'ids.txt': IDS.join('\n'), 'm.mjs': '' });
  writeFileSync(join(data, 'g.npy'), npy(1));
  return data;
}

test("it does not depend on the table's other rows", async () => {
  expect(await firstKey(rows('sentences', 'T', 'T+G'))).toBe(await firstKey(rows('sentences', 'T')));
});

test('it follows the dropout of regions only where there are regions', async () => {
  const keyOf = (variant, regionDropout) =>
    firstKey({ ...rows('sentences', variant), training: { steps: 4, regionDropout } });
  expect(await keyOf('T+G', 0.5)).toBe(await keyOf('T+G', undefined));
  expect(await keyOf('T+R_GR', 0.5)).not.toBe(await keyOf('T+R_GR', 0));
});

test("it follows a feature file's values and ids, and not its place or time", async () => {
  const [data, study] = [ownFiles(), { ...OWN, ...rows('mine', 'T+G') }];
  const [first, file] = [await firstKey(study, data), join(data, 'g.npy')];
  temporaryCache();
  expect(await firstKey(study, ownFiles())).toBe(first);
  expect(await firstKey(study, data)).toBe(first);
  const { atime, mtime } = statSync(file);
  writeFileSync(file, npy(2));
  utimesSync(file, atime, mtime);
  const second = await firstKey(study, data);
  writeFileSync(join(data, 'ids.txt'), IDS.toReversed().join('\n'));
  expect(new Set([first, second, await firstKey(study, data)]).size).toBe(3);
});

test("it follows an extractor's version", async () => {
  const keyAt = (version) => {
    const open = async () => ({ prepare: async () => () => ({ flat: Float32Array.of(version) }), dispose() {} });
    addExtractor({ name: 'flat', version, gives: { flat: [1, 1] }, open });
    return firstKey({ features: { G: 'flat' } });
  };
  expect(await keyAt(1)).not.toBe(await keyAt(2));
});

test("it follows the code of the study's modules, and not their comments or layout", async () => {
  const keyWith = (code) => {
    const data = ownFiles();
    writeFileSync(join(data, 'm.mjs'), code);
    return firstKey({ ...OWN, ...rows('mine', 'T'), modules: [join(data, 'm.mjs')] }, data);
  };
  const first = await keyWith('export const weight = 1;\n');
  expect(await keyWith('// Mine.\r\nexport  const weight =\r\n  1; /* Tuned. */')).toBe(first);
  expect(await keyWith('export const weight = 2;\n')).not.toBe(first);
});

test("the code's hash covers the core, the tensor operations and the vocabulary, but no comment and no other code", async () => {
  const hashAfterEditing = async (file, text = 'edited();') => {
    vi.resetModules();
    vi.doMock('node:fs', async (original) => {
      const fs = await original<typeof import('node:fs')>();
      const edit = (path) => (path.endsWith(join(...file.split('/'))) ? text : '');
      return { ...fs, readFileSync: (path) => fs.readFileSync(path, 'utf8') + edit(path) };
    });
    return (await import('./code-hash').finally(() => vi.doUnmock('node:fs'))).CODE_HASH;
  };
  const first = await hashAfterEditing('no/file.ts');
  for (const file of ['core/fit.ts', 'core/beam-search.ts', 'tensor/ops.ts', 'text/vocabulary.ts'])
    expect(await hashAfterEditing(file), file).not.toBe(first);
  for (const file of ['figures/plots.ts', 'tensor/backend.ts', 'pretrained/index.ts'])
    expect(await hashAfterEditing(file), file).toBe(first);
  expect(await hashAfterEditing('core/fit.ts', '// A comment.')).toBe(first);
});
