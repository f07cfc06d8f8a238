import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { readCsv } from '../io/csv';
import { writeTable } from './table-files';
import { latex, readableTable } from '../metrics/table-text';

const score = (name, value) => ({ [name]: value, [`${name}_low`]: value - 0.1, [`${name}_high`]: value + 0.1 });

test('the terminal, Markdown and LaTeX round alike, also when the table is read back', async () => {
  const [out, rows] = [temporaryFolder(), [{ rate: 3e-5, test: 'dev', ...score('CIDEr', 0.415546) }]];
  await writeTable(out, 'table-4', rows);
  for (const each of [rows, readCsv(join(out, 'table-4.csv'))])
    expect(readableTable(each).lines[1]).toEqual(['0.00003', 'dev', '0.416']);
  for (const file of ['table-4.md', 'table-4.tex'])
    expect(readFileSync(join(out, file), 'utf8')).toMatch(/0\.00003 . dev . 0\.416/);
});

test('LaTeX has the chosen columns, the best of each test in bold, and marks for winners and partial scores', () => {
  const rows = [
    { system: 'ours', test: 'dev', ...score('CIDEr', 1), CIDEr_sd: 0.02, ...score('CHAIR_s', 0.3) },
    { system: 'theirs', test: 'dev', ...score('CIDEr', 0.5), ...score('CHAIR_s', 0.2) },
    { system: 'far', test: 'other', ...score('CIDEr', 2), CIDEr_partial: '5 of 9 captions' },
  ];
  const comparisons = [{ first: 'theirs', second: 'ours', test: 'dev', score: 'CIDEr', verdict: 'second is higher' }];
  const columns = { system: 'Model', CIDEr: 'C', CHAIR_s: 'Made up' };
  expect(latex(rows, { columns, digits: 2 }, { comparisons }).split('\n').slice(3, -2)).toEqual([
    '{}Model & C & Made up \\\\',
    '\\midrule',
    '{}ours & \\textbf{1.00} $\\pm$ 0.02$^{a}$ & 0.30 \\\\',
    '{}theirs & 0.50 & \\textbf{0.20} \\\\',
    '{}far & 2.00$^{b}$ &  \\\\',
    '\\bottomrule',
    '\\multicolumn{3}{l}{\\footnotesize $^{a}$ Higher than theirs (corrected p \\textless{} 0.05).} \\\\',
    '\\multicolumn{3}{l}{\\footnotesize $^{b}$ Scored on 5 of 9 captions.} \\\\',
  ]);
});
