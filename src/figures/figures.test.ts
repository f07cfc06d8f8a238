import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { curvesFigure } from './curves';
import { galleryHtml } from './gallery';
import { barFigure, lineFigure } from './plots';
import { tableHtml, toFrame } from './tables';

const AXES = { title: 'Title', x: 'across', y: 'up' };
const MARKUP = '<img src=x> & "so"';
const cellsOf = (html) => [...html.matchAll(/<t[dh] [^>]*>(.*?)<\/t[dh]>/g)].map(([, cell]) => cell);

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

test('a gallery holds a small copy of each photo, in its proportions', async () => {
  const photo = await sharp({ create: { width: 1000, height: 500, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  const html = await galleryHtml([{ photo, captions: [{ caption: 'all red' }] }]);
  const copy = Buffer.from(html.match(/base64,([^"]+)/)[1], 'base64');
  expect(await sharp(copy).metadata()).toMatchObject({ width: 256, height: 128 });
  expect(html).toContain('(no guide)</strong> → all red');
});

test("users' text is never markup", async () => {
  const photo = await sharp({ create: { width: 4, height: 4, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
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
