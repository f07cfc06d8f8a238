/** The example of docs/studies.md, as it stands there. */
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { packagePath } from '../io/paths';
import { addExtractor, extractorOf } from '../vision/registry';
import { loadStudy } from './load';
import { runStudy } from './run-study';
import { captionTable, temporaryCache } from './study.fixture';

const page = readFileSync(packagePath('docs', 'studies.md'), 'utf8');
const block = (language) => RegExp(`\`\`\`${language}\\r?\\n([^]*?)\`\`\``).exec(page)[1];

test('shipped, fine-tuned and from scratch are compared from one file, and the LaTeX compiles where TeX is installed', async () => {
  temporaryCache();
  // Flat features stand in for SigLIP's, and the runs are cut to a step.
  const siglip = extractorOf('siglip');
  const flat = Object.entries(siglip.gives).map(([name, [regions, width]]) => [
    name,
    new Float32Array(regions * width),
  ]);
  addExtractor({
    ...siglip,
    open: async () => ({ prepare: async () => () => Object.fromEntries(flat), dispose() {} }),
  });
  const folder = temporaryFolder({
    ...Object.fromEntries(Array.from({ length: 18 }, (_, at) => [`p${at}.jpg`, `photo ${at}`])),
    'captions.csv': captionTable(18, 10).replace(/(p1[3-7].*)dev/g, '$1test'),
    'mine.json': block('json'),
    'paper.tex': block('latex'),
  });
  const short = { training: { steps: 1, batchSize: 4 }, decoding: { width: 1, maxLength: 3 } };
  writeFileSync(join(folder, 'short.json'), JSON.stringify({ extends: 'mine.json', ...short }));
  const { tables, runs } = await runStudy(await loadStudy(join(folder, 'short.json')), {
    out: join(folder, 'results'),
  });

  expect(runs).toHaveLength(6);
  expect(tables.models.map(({ name, seeds, seed, test }) => [name, seeds, seed, test])).toEqual([
    ['shipped', undefined, undefined, 'test'],
    ['fine-tuned', 3, '1 2 3', 'test'],
    ['from scratch', 3, '1 2 3', 'test'],
  ]);
  expect(tables['models-comparisons'].filter(({ score }) => score === 'CIDEr')).toMatchObject([
    { first: 'fine-tuned', second: 'shipped', p_corrected: expect.any(Number) },
    { first: 'fine-tuned', second: 'from scratch', p_corrected: expect.any(Number) },
  ]);
  expect(readFileSync(join(folder, 'results', 'models.tex'), 'utf8')).toMatch(/Model & CIDEr[^]*fine-tuned & .*\\pm/);
  const tex = spawnSync('pdflatex', ['-interaction=nonstopmode', 'paper.tex'], { cwd: folder, encoding: 'utf8' });
  if (!tex.error) expect(tex.status, tex.stdout).toBe(0);
});
