import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { PLOTLY_MIME } from '../../src/figures/plots';
import { packagePath } from '../../src/io/paths';
import { readNotebook } from './ipynb';
import { savePictures } from './pictures';
import { findNotebooks, runNotebooks } from './runner';

const folder = mkdtempSync(join(tmpdir(), 'notebooks with spaces '));
afterAll(() => rmSync(folder, { recursive: true }));

const figures = (file) => `require(${JSON.stringify(packagePath('dist', 'src', 'figures', file))})`;
const code = (source, tags = []) => ({ cell_type: 'code', source, metadata: { tags }, outputs: [] });

function saved(name, cells) {
  writeFileSync(join(folder, name), JSON.stringify({ cells }));
  return join(folder, name);
}

test('a failed notebook stops at its cell and is not rewritten; the next one runs, even with no browser', async () => {
  vi.stubEnv('GUIDED_CAPTIONING_CHROMIUM', join(folder, 'no-browser'));
  const failing = saved('failing.ipynb', [code('const n: number = "one";'), code('console.log("reached")')]);
  const working = saved('working.ipynb', [
    code(`const loss = 1; console.log(${figures('notebook')}.notebookStudy('photos').name)`),
    code(`const curves = ${figures('display')}.liveCurves();
      for (const step of [1, 2, 3]) curves.add('T', { step, loss });
      curves.done();`),
    code('throw new Error("left out")', ['solution']),
  ]);
  const before = readFileSync(failing, 'utf8');
  const options = { out: join(folder, 'out'), study: 'scenes-smoke', write: true, solutions: false, jobs: 2 };

  await expect(runNotebooks([failing, working], options)).rejects.toThrow(
    /^failing.ipynb, code cell 1 of 2 failed:\n.*not assignable/,
  );
  expect(readFileSync(failing, 'utf8')).toBe(before);
  expect(readNotebook(join(options.out, 'failing.ipynb')).cells[1].outputs).toEqual([]);
  expect(readNotebook(working).cells.map(({ outputs }) => outputs)).toMatchObject([
    [{ text: 'scenes-smoke\n' }],
    [{ data: { [PLOTLY_MIME]: { data: [{ x: [1, 2, 3], y: [1, 1, 1] }] } } }],
    [],
  ]);
  const report = readFileSync(join(options.out, 'index.html'), 'utf8');
  expect(report).toContain('<div data-figure=');
  expect(report).not.toMatch(/<script src=/);
});

test('an exercise that passes unfilled, or a solution that does not, fails its notebook', async () => {
  const cell = (found, tag) =>
    code(`await ${figures('check')}.check('a sum', { expected: 2, found: () => ${found} });`, [tag]);
  const paths = [
    saved('easy.ipynb', [cell(2, 'exercise'), cell(2, 'solution')]),
    saved('wrong.ipynb', [cell(0, 'exercise'), cell(3, 'solution')]),
  ];
  await expect(runNotebooks(paths, { out: join(folder, 'out'), jobs: 2 })).rejects.toThrow(
    /cell 1 of 2 failed:\nThe exercise passes before.*\n\nwrong.ipynb, code cell 2 of 2 failed:\nThe solution does not pass.*found 3/,
  );
});

test("a figure's title names its file, and cannot lead out of the folder", async () => {
  const figure = (text, png) => ({
    output_type: 'display_data',
    data: { [PLOTLY_MIME]: { layout: { title: { text } } }, 'image/png': png },
  });
  const outputs = [figure('../T &amp; G: dev', btoa('first')), figure('no picture'), figure(undefined, btoa('third'))];
  await savePictures({ cells: [{ ...code(''), outputs }] }, join(folder, 'pictures'), 'one');
  expect(readdirSync(join(folder, 'pictures'))).toEqual(['one-1-t-g-dev.png', 'one-3.png']);
  expect(readFileSync(join(folder, 'pictures', 'one-3.png'), 'utf8')).toBe('third');
});

test('mistakes are named before any kernel starts', async () => {
  const broken = join(folder, 'broken.ipynb');
  writeFileSync(broken, '{"cells": [');
  expect(() => findNotebooks(['no such'])).toThrow(/No notebook matches "no such"/);
  await expect(runNotebooks([broken], { out: join(folder, 'out') })).rejects.toThrow(
    /broken.ipynb is not a readable notebook/,
  );
  await expect(runNotebooks([saved('fine.ipynb', [])], { out: folder })).rejects.toThrow(/would replace the notebooks/);
});
