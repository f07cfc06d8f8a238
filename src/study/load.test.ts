import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { packagePath } from '../io/paths';
import { loadStudy } from './load';
import { rowsOf, trainingOf } from './rows';
import { quickFile, quickStudy } from './study.fixture';

const rowWith = (changes) => ({ tables: { scores: { rows: [{ corpus: 'sentences', variant: 'T', ...changes }] } } });

test.each(readdirSync(packagePath('data', 'studies')))('the study %s loads', async (file) => {
  expect(Object.keys((await loadStudy(basename(file, '.json'))).tables)).not.toEqual([]);
});

test("the paper's study has the paper's settings, and its grid as a sweep", async () => {
  const study = await loadStudy('paper');
  const [onCC, onVG] = ['cc', 'vg'].map((name) =>
    trainingOf(
      study,
      rowsOf(study, 'table-4').find(({ corpus }) => corpus === name),
    ),
  );
  expect(onCC).toMatchObject({ optimizer: 'sgd', rate: 0.128, decay: 0.95, steps: 4e6 });
  expect([onCC.batchSize * onCC.accumulate, onVG.steps]).toEqual([4096, 2e6]);
  expect(['table-4', 'table-5', 'table-6', 'sweep'].map((table) => rowsOf(study, table).length)).toEqual([
    14, 6, 6, 14,
  ]);
});

test.each([
  [{ traning: {} }, /at the top: there is no key "traning". Did you mean "training"/],
  [{ training: { epocs: 2 } }, /at training: there is no key "epocs". Did you mean "epochs"/],
  [{ training: { optimizer: 'adam' } }, /at training.optimizer: .*Did you mean "adamw"/],
  [{ training: { rate: -1 } }, /at training.rate: .*>0/],
  [{ model: { width: 30, heads: 4 } }, /width, 30, is no multiple of its heads/],
  [{ features: { G: 'siglipp' } }, /at features.G: .*Did you mean "siglip"/],
  [{ corpora: { sentences: {} } }, /at corpora.sentences: give one of/],
  [rowWith({ corpus: 'sentence' }), /at tables.scores.rows\[0\].corpus: .*Did you mean "sentences"/],
  [rowWith({ variant: 'T+R_G' }), /at tables.scores.rows\[0\].variant: .*Did you mean "R_GR"/],
  [rowWith({ guides: 'salent' }), /Did you mean "salient"/],
  [rowWith({ test: 'tests' }), /Did you mean "test"/],
])('%j is refused with its place and the nearest choice', async (changes, message) => {
  await expect(quickStudy(changes)).rejects.toThrow(message);
});

test.each([
  ['BLIP (large)', 'BLIP large'],
  ['BLIP', 'blip'],
  ['BLIP', 'BLIP'],
])('the captions of %s are not written over by those of %s', async (first, second) => {
  const rows = [
    { corpus: 'sentences', variant: first, captions: 'a.csv' },
    { corpus: 'sentences', variant: second, captions: 'b.csv' },
  ];
  await expect(quickStudy({ tables: { scores: { rows } } })).rejects.toThrow(
    /at tables.scores: .*a\.csv.* and .*b\.csv.* would share/,
  );
  await expect(
    quickStudy({ tables: { scores: { rows: [rows[0], { ...rows[1], test: 'test' }] } } }),
  ).resolves.toBeDefined();
});

test('an unknown study is refused with the nearest', async () => {
  await expect(loadStudy('photo')).rejects.toThrow(/Did you mean "photos"/);
});

test('a study file with a byte order mark loads, and its paths start from its folder', async () => {
  const folder = temporaryFolder({ 'mine.json': `\uFEFF${JSON.stringify(quickFile())}` });
  expect(await loadStudy(join(folder, 'mine.json'))).toMatchObject({ name: 'mine', data: folder });
});
