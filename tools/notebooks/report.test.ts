import { expect, test } from 'vitest';
import { curvesFigure } from '../../src/figures/curves';
import { barFigure, PLOTLY_MIME } from '../../src/figures/plots';
import { tableHtml } from '../../src/figures/tables';
import { launchChromium } from '../chromium';
import { reportHtml } from './report';

const reportOf = (source, outputs) =>
  reportHtml([{ name: 'one', seconds: 1, notebook: { cells: [{ cell_type: 'code', source, outputs }] } }]);

test('the report shows code and streams as text, and a progress line as it ended', () => {
  const outputs = [{ output_type: 'stream', name: 'stderr', text: ['1 of 2\r', '\u001b[32m2 of 2\u001b[0m <i>\n'] }];
  const html = reportOf('a <b', outputs);
  expect(html.includes('<pre class="source">a &lt;b</pre><pre class="stream">2 of 2 &lt;i&gt;\n</pre>')).toBe(true);
});

test('on a phone nothing is cut off, and each plot has most of the width', async (context) => {
  const browser = await launchChromium();
  if (!browser) return context.skip();
  const title = 'Distinct test guides that were a guide in training, beside the paper';
  const bars = ['sentences of Flickr8k', 'phrases of Entities'].map((group) => ({
    label: 'T',
    group,
    value: 1,
    paper: 2,
  }));
  const shown = [
    { [PLOTLY_MIME]: barFigure(bars, { title, x: 'variant', y: 'share' }) },
    { [PLOTLY_MIME]: curvesFigure({ 'T+G+R_GR+R_FRCNN': [{ step: 1, loss: 2, devCider: 1 }] }, title) },
    { 'text/html': tableHtml([{ ['wide'.repeat(30)]: 1 }]) },
  ];
  try {
    const page = await browser.newPage();
    await page.setViewport({ width: 360, height: 640 });
    page.setDefaultTimeout(0);
    await page.setContent(
      reportOf(
        'long'.repeat(50),
        shown.map((data) => ({ output_type: 'display_data', data })),
      ),
    );
    const boxes = (selector) =>
      page.$$eval(selector, (all) => all.map((each) => each.getBoundingClientRect().toJSON()));
    await expect.poll(async () => (await boxes('.gtitle')).length, { timeout: 60_000 }).toBe(2);
    expect((await boxes('.gtitle, .legend')).filter(({ left, right }) => left < 16 || right > 344)).toEqual([]);
    expect((await boxes('.nsewdrag')).map(({ width }) => width > 240)).toEqual([true, true, true]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  } finally {
    await browser.close();
  }
});
