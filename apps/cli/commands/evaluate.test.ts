import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../../src/corpus/miniatures.fixture';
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
