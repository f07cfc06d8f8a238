import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import sharp from 'sharp';
import { describe, expect, test, vi } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { check } from './check';
import { curvesFigure } from './curves';
import { galleryHtml } from './gallery';
import { regionsHtml } from './inspection';
import { barFigure, lineFigure } from './plots';
import { intervalOf, scoreBars, withColumns } from './results';
import { tableHtml, toFrame } from './tables';

const AXES = { title: 'Title', x: 'across', y: 'up' };
const MARKUP = '<img src=x> & "so"';
const cellsOf = (html) => [...html.matchAll(/<t[dh] [^>]*>(.*?)<\/t[dh]>/g)].map(([, cell]) => cell);

const filled = (background, width, height) => sharp({ create: { width, height, channels: 3, background } }).png();
const picturesOf = (html) =>
  [...html.matchAll(/base64,([^"]+)/g)].map(([, text]) => sharp(Buffer.from(text, 'base64')));

describe('tables', () => {
  test('rows are matched by key, and a missing value is a dash', () => {
    const html = tableHtml([
      { variant: 'T', CIDEr: 1, examples: 12000, interval: [0.5, 1.25] },
      { examples: 3, CIDEr: 0.12345, variant: 'G' },
    ]);
    expect(cellsOf(html)).toEqual([
      ...['variant', 'CIDEr', 'examples', 'interval'],
      ...['T', '1.000', '12,000', '[0.500, 1.250]'],
      ...['G', '0.123', '3', '–'],
    ]);
  });

  test('what a danfo method returns is shown, and rows past the limit are counted', () => {
    const html = tableHtml(toFrame([{ n: 3 }, { n: 1 }, { n: 2 }]).sortValues('n'), { maxRows: 2 });
    expect(cellsOf(html)).toEqual(['n', '1', '2']);
    expect(html).toContain('The first 2 of 3 rows.');
    expect(tableHtml([])).toContain('No rows.');
  });
});

describe('plots', () => {
  test("an interval becomes distances from its bar, and the paper's value stands over the same bar", () => {
    const bars = [
      { label: 'T', value: 2, interval: [1.5, 3], paper: 4 },
      { label: 'G', value: 1 },
    ];
    const [ours, paper] = JSON.parse(JSON.stringify(barFigure(bars, AXES).data));
    expect(ours.error_y).toMatchObject({ array: [1, 'none'], arrayminus: [0.5, 'none'] });
    expect(paper).toMatchObject({ x: ['T', 'G'], y: [4, null], offsetgroup: ours.offsetgroup });
  });

  test('a level spans all the series', () => {
    const series = [
      { name: 'a', x: [2, 9], y: [1, 1] },
      { name: 'b', x: [1, 5], y: [1, 1] },
    ];
    expect(lineFigure(series, AXES, [{ name: 'paper', y: 3 }]).data[2]).toMatchObject({ x: [1, 9], y: [3, 3] });
  });

  test('a long loss curve is averaged down, and keeps its last step and every dev CIDEr', () => {
    const points = Array.from({ length: 3000 }, (_, at) => ({
      step: at + 1,
      loss: at % 2,
      devCider: at % 1000 === 6 ? at : undefined,
    }));
    const [loss, cider] = curvesFigure({ T: points }).data;
    expect(loss.y).toEqual(Array(150).fill(0.5));
    expect(loss.x.at(-1)).toBe(3000);
    expect(cider).toMatchObject({ x: [7, 1007, 2007], y: [6, 1006, 2006], line: loss.line, yaxis: 'y2' });
  });
});

const ROWS = [{ variant: 'T', CIDEr: 1, Bleu_4: 0.2 }];
test.each([
  [() => scoreBars(ROWS, 'SPICE', 'variant'), /scoreBars: .*"SPICE".*CIDEr/],
  [() => scoreBars(ROWS, 'CIDEr', 'variant', 'corpus'), /scoreBars: .*"corpus"/],
  [() => intervalOf(ROWS[0], 'cider'), /no column "cider". Did you mean "CIDEr"/],
  [() => withColumns(ROWS, ['varient']), /no column "varient". Did you mean "variant"/],
  [() => barFigure([{ label: 'T', value: ROWS[0].cider }], AXES), /all undefined. Is a column's name misspelt/],
  [() => lineFigure([{ name: 'T', x: [1, 2], y: [1] }], AXES), /2 values of x, but 1 of y/],
])('an unknown column or a misshapen series is refused (%#)', (call, message) => {
  expect(call).toThrow(message);
});

test('a column that a table may lack is left out with a warning', () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => undefined);
  expect(withColumns(ROWS, ['CIDEr', 'Bleu_3'])).toEqual([{ CIDEr: 1 }]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('"Bleu_3"')]]);
  warn.mockRestore();
});

test("a gallery takes a photo's path, and holds a small copy in its proportions", async () => {
  const photo = join(temporaryFolder(), 'all red.png');
  const items = [{ photo, captions: [{ caption: 'all red' }] }];
  await expect(galleryHtml(items)).rejects.toThrow(/all red.png: there is no such file/);
  await filled('red', 1000, 500).toFile(photo);
  const html = await galleryHtml(items);
  expect(await picturesOf(html)[0].metadata()).toMatchObject({ width: 256, height: 128 });
  expect(html).toContain('(no guide)</strong> → all red');
});

test("attention is shaded in the pixels, where JupyterLab's sanitiser cannot strip it", async () => {
  const sequence = [{ box: [0, 0, 0.5, 1] }, { box: [0.5, 0, 1, 1] }, {}];
  const words = [
    { word: 'left', attention: [0.4, 0, 0.6] },
    { word: 'right', attention: [0.1, 0.2, 0.7] },
  ];
  const html = await regionsHtml(await filled('white', 128, 128).toBuffer(), { sequence, words });
  const rows = await Promise.all(picturesOf(html).map((picture) => picture.greyscale().raw().toBuffer()));
  expect(rows.map((pixels) => [pixels[20] / 255, pixels[108] / 255])).toEqual(
    [
      [1, 0.2],
      [0.6, 1],
    ].map((row) => row.map((light) => expect.closeTo(light, 1))),
  );
});

test.each([
  [[[1, 2]], () => tf.tensor([[1, 2.00001]]), 'Right: it.'],
  [[[1, 2]], async () => tf.tensor([[1, 3]]), 'Not yet: it: at [0][1], expected 2, but found 3.'],
  [[1, 2], () => [1], 'Not yet: it: expected a list of 2, but found a list of 1.'],
  [1, () => NaN, 'Not yet: it: expected 1, but found NaN.'],
  [0, () => undefined, 'Not yet: it: expected 0, but found nothing.'],
  [undefined, () => undefined, 'Not yet: it: it stopped with "the check has no "expected"".'],
])('a check passes what is right, and says what differs (%#)', async (expected, found, verdict) => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => undefined);
  await check('it', { expected, found });
  expect(log.mock.calls).toEqual([[verdict]]);
  log.mockRestore();
});

test("users' text is never markup", async () => {
  const photo = await filled('red', 4, 4).toBuffer();
  const axes = { title: MARKUP, x: MARKUP, y: MARKUP };
  for (const shown of [
    tableHtml([{ [MARKUP]: MARKUP }], { title: MARKUP }),
    await galleryHtml([{ photo, captions: [{ guide: MARKUP, caption: MARKUP }], credit: MARKUP }]),
    JSON.stringify(barFigure([{ label: MARKUP, group: MARKUP, value: 1 }], axes)),
    JSON.stringify(lineFigure([{ name: MARKUP, x: [1], y: [1], labels: [MARKUP] }], axes, [{ name: MARKUP, y: 1 }])),
    JSON.stringify(curvesFigure({ [MARKUP]: [{ step: 1, loss: 1 }] }, MARKUP)),
  ]) {
    expect(shown).toContain('&lt;img src=x&gt; &amp;');
    expect(shown).not.toContain('<img src=x');
  }
});
