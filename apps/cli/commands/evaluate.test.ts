import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createModel, dataset, fit, generate } from '../../../src';
import { temporaryFolder } from '../../../src/corpus/miniatures.fixture';
import { readCsv } from '../../../src/io/csv';
import { captionTable, temporaryCache } from '../../../src/study/study.fixture';
import { cli, cliJson } from '../cli.fixture';

test('train scores the test split, and evaluate gives its model the same scores', async () => {
  temporaryCache();
  const table = captionTable(36, 12).replace(/(p3\d.*)dev/g, '$1test');
  const folder = temporaryFolder({ 'mine.csv': table, 'held.csv': captionTable(5, 5, 100) });
  const [corpus, model] = [join(folder, 'mine.csv'), join(folder, 'model')];
  const flags = ['--variant', 'T', '--size', 'tiny', '--steps', '3', '--batch-size', '8'];
  const { scores } = await cliJson('train', corpus, '--out', model, ...flags);
  expect(scores).toMatchObject({ test: 'dev', captions: 6, test_captions: 6 });
  expect((await cliJson('evaluate', model, corpus)).scores).toMatchObject({
    ...{ CIDEr: scores.test_CIDEr, ROUGE_L: scores.test_ROUGE_L, words: scores.test_words },
  });
  const { stdout } = await cli('evaluate', model, join(folder, 'held.csv'), '--split', 'all');
  expect(stdout).toMatch(/^5 captions of held[^]*CIDEr +\d\.\d{3} \[/);
});

test('train and the same steps through the core give the same captions for the same seed', async () => {
  temporaryCache();
  const folder = temporaryFolder({ 'mine.csv': captionTable(60, 12).replace(/(p5[4-9].*)dev/g, '$1test') });
  const [corpus, out] = [join(folder, 'mine.csv'), join(folder, 'model')];
  const flags = '--variant T --size tiny --steps 30 --batch-size 8 --rate 0.01 --seed 2'.split(' ');
  await cliJson('train', corpus, '--out', out, ...flags);

  const data = await dataset(corpus, { features: {} });
  const model = await createModel(data, { size: 'tiny', variant: 'T', seed: 2 });
  const { curve } = await fit(model, data.train, { steps: 30, batchSize: 8, rate: 0.01, seed: 2, dev: data.dev });
  const captions = (await generate(model, data.test)).map(({ image, guide, caption }) => ({ image, guide, caption }));
  expect(new Set(captions.map(({ caption }) => caption)).size).toBeGreaterThan(1);
  expect(readCsv(join(out, 'captions', 'scores', 'mine-T-test.csv'))).toMatchObject(captions);
  const losses = curve.map(({ loss }) => ({ loss: expect.closeTo(loss, 4) }));
  expect(readCsv(join(out, 'curves', 'scores.csv'))).toMatchObject(losses);
});

test("references are grouped by any column, and a study's captions go straight into score", async () => {
  temporaryCache();
  const rows = ['a.jpg,1,a red dog,dog', 'a.jpg,1,the dog runs,dog', 'a.jpg,2,a small dog,dog', 'b.jpg,3,one cat,cat'];
  const content = {
    corpora: { mine: { path: 'mine.csv', columns: { id: 'region' } } },
    tests: { regions: { references: 'id' } },
    tables: { scores: { rows: [{ corpus: 'mine', variant: 'output = T', test: 'regions' }] } },
  };
  const folder = temporaryFolder({
    'mine.csv': ['image,region,caption,guide', ...rows].join('\n'),
    'study.json': JSON.stringify(content),
  });
  const [row] = (await cliJson('study', join(folder, 'study.json'), '--out', folder)).tables.scores;
  expect([row.captions, row.CIDEr > 0]).toEqual([3, true]);
  const saved = join(folder, 'captions', 'scores', 'mine-output-T-regions.csv');
  const files = ['--references', join(folder, 'mine.csv'), '--candidates', saved, '--columns', 'id=region'];
  expect((await cliJson('score', ...files, '--metrics', 'cider')).scores.CIDEr).toBeCloseTo(row.CIDEr, 6);
});
