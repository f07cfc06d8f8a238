import { expect, test } from 'vitest';
import { paperCells } from './paper-cells';
import { quickStudy } from './study.fixture';

test("the paper's figure stands beside a row of any length, but not beside another method", async () => {
  const study = await quickStudy({ corpora: { sentences: { scenes: 'sentences', size: 'smoke', standsFor: 'CC' } } });
  const row = { corpus: 'sentences', variant: 'T', test: 'dev', model: {}, training: {} };
  const figures = [{}, { training: { steps: 9 } }, { model: { copy: true } }, { test: 'test' }].map(
    (changes) => paperCells(study, 'scores', { ...row, ...changes }).paper_CIDEr,
  );
  expect(figures).toEqual([1.079, 1.079, undefined, undefined]);
});
