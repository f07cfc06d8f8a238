import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { packagePath } from '../../src/io/paths';
import { GRID } from '../../src/vision/boxes';
import { server } from '../cli/cli.fixture';
import { DESKTOP, inEachBrowser, PHONE } from '../page.fixture';
import { SCENE, SHAPES_MODEL, stallingHub } from './demo.fixture';

const ONE_WORD_FOR_EACH_CELL = {
  guide: 'cells',
  caption: 'cells',
  sequence: GRID.map((box) => ({ input: 'R_GR', box })),
  words: GRID.map((own, cell) => ({ word: String(cell), attention: GRID.map((box) => Number(box === own)) })),
};

async function choose({ page }, path) {
  await (await page.$('#file')).uploadFile(path);
}

async function ask({ page }, guide) {
  await page.$eval('#guide', (input, value) => Object.assign(input, { value }).focus(), guide);
  await page.keyboard.press('Enter');
}

/** Holds back the page's next request to `path`, until the function that it gives is called. */
async function holdNext({ page }, path) {
  await page.evaluate(`{
    const plain = fetch;
    const gate = new Promise((resolve) => (window.release = resolve));
    window.fetch = (...request) => {
      if (request[0] !== '${path}') return plain(...request);
      window.fetch = plain;
      return (window.held = gate.then(() => plain(...request)));
    };
  }`);
  return () =>
    page.evaluate('release(), held.catch(() => {}).then(() => new Promise((done) => setTimeout(done, 200)))');
}

/** Answers the page's next request to `path` in the server's place. */
function answerNext({ page }, path, reply) {
  return page.evaluate(`{
    const plain = fetch;
    window.fetch = async (...request) =>
      request[0] === '${path}' ? ((window.fetch = plain), Response.json(${JSON.stringify(reply)})) : plain(...request);
  }`);
}

async function demoWithScene(open, screen, ...models) {
  const running = await server(0, 'demo', ...[SHAPES_MODEL, ...models].flatMap((model) => ['--model', model]));
  const tab = await open(running.url, screen);
  await tab.picture(`demo-empty-${screen.width}`);
  await choose(tab, SCENE);
  await tab.sees('#suggestions button', /triangle/);
  return { ...running, ...tab };
}

inEachBrowser((visitor) => {
  test('a sample offers its own guides, and the next photo does not', async ({ skip }) => {
    const tab = await demoWithScene((await visitor(skip)).open, DESKTOP);
    await tab.page.$$eval('#choose button', (all) => all.find(({ textContent }) => textContent === 'coffee').click());
    await tab.sees('#suggestions button', /^espresso\ntable\nplate$/);
    await choose(tab, SCENE);
    await tab.sees('#suggestions button', /triangle/);
  });

  test('by keyboard: captions for several guides stand side by side, and belong to the photo on screen', async ({
    skip,
  }) => {
    const tab = await demoWithScene((await visitor(skip)).open, DESKTOP);
    const { page, text, texts, sees, inView, picture, violations } = tab;
    const suggested = await text('#suggestions button:first-child');
    await page.focus('#suggestions button');
    await page.keyboard.press('Enter');
    await sees('.text', suggested);
    expect(await page.evaluate('document.activeElement.textContent')).toBe(suggested);
    await page.click('#force');
    await answerNext(tab, 'check', { present: 0, unlikely: true });
    await ask(tab, '<i>triangle</i>');
    await sees('.text', '<i>triangle</i>');
    expect(await page.evaluate("[document.activeElement.id, document.querySelector('i')]")).toEqual(['guide', null]);
    expect([await texts('h2'), await inView('#frame, article')]).toEqual([
      ['“<i>triangle</i>”, forced', `“${suggested}”`],
      true,
    ]);
    await sees('header p', /^Probably not in the photo\n$/);

    await page.click('#shade');
    await sees('#attention', /all words: \d+% to the guide/);
    await ask(tab, '');
    await sees('#attention', /all words: \d+% to the whole photo/);

    await answerNext(tab, 'caption', ONE_WORD_FOR_EACH_CELL);
    await ask(tab, 'cells');
    await sees('.text', /^cells/);
    const cellNames = new Set();
    await page.focus('.words button');
    for (let cell = 0; cell < GRID.length; cell++) {
      for (const key of ['Tab', ' ']) await page.keyboard.press(key);
      cellNames.add(/Brightest: .*/.exec(await text('#attention'))[0]);
    }
    const isShaded = () => page.$eval('#regions', (regions) => regions.checkVisibility() && regions.hasChildNodes());
    expect([cellNames.size, await isShaded(), await violations()]).toEqual([16, true, []]);
    await page.click('#shade');
    expect(await isShaded()).toBe(false);
    await page.click('#shade');

    // A caption and a photo that are still on their way must not land on a later photo.
    const lateCaption = await holdNext(tab, 'caption');
    await ask(tab, 'cross');
    await sees('article:first-child', /Cancel.*Writing…/);
    await choose(tab, SCENE);
    await sees('article', /^$/);
    await lateCaption();
    const latePhoto = await holdNext(tab, 'photo');
    await choose(tab, packagePath('data', 'photos', 'coffee.jpg'));
    await sees('#status', 'Opening coffee.jpg…');
    await picture('demo-opening');
    await page.evaluate(async () => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([await (await fetch('samples/cat')).blob()], 'dropped.jpg'));
      document.dispatchEvent(Object.assign(new Event('drop'), { dataTransfer }));
    });
    await sees('#credit', 'dropped.jpg');
    await latePhoto();
    expect([await text('#credit'), await text('#cards, #attention, #status, #problem'), await isShaded()]).toEqual([
      'dropped.jpg',
      '\n\n\n',
      false,
    ]);
    // A file input that is left empty hears of the same file again.
    expect(await page.$$eval('#file, #guide', (inputs) => inputs.map(({ value }) => value))).toEqual(['', 'cross']);
  });

  test('on a phone: a tall photo and its words fit, problems are told in plain words, and the page goes on', async ({
    skip,
  }) => {
    const tab = await demoWithScene((await visitor(skip)).open, PHONE);
    const { page, url, kill, text, sees, inView, picture } = tab;
    const folder = temporaryFolder({
      'tall.png': await sharp(SCENE).extend({ bottom: 128, background: '#fafaf6' }).toBuffer(),
      'notes.jpg': 'no photo',
      'phone.heic': Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic', 'latin1'),
      'huge.jpg': readFileSync(SCENE),
    });
    truncateSync(join(folder, 'huge.jpg'), 250e6);
    await choose(tab, join(folder, 'tall.png'));
    await sees('#credit', 'tall.png');
    await ask(tab, 'triangle');
    await sees('.text', /triangle/);
    for (const screen of [{ width: 1024, height: 768 }, DESKTOP, PHONE]) {
      await page.setViewport(screen);
      expect(await inView('#frame, #guide, article')).toBe(true);
      await picture(`demo-tall-${screen.width}`);
    }

    for (const [name, words] of Object.entries({
      'huge.jpg': /^huge.jpg: This file is over 200 MB/,
      'notes.jpg': /^notes.jpg: This file is not a readable photo\. It must be a whole JPEG/,
      'phone.heic': /^phone.heic: Its format \(HEIC\) cannot be opened. Convert it to JPEG/,
    })) {
      await choose(tab, join(folder, name));
      await sees('#problem span', words);
      expect([await inView('#problem'), await text('.text')]).toEqual([true, expect.stringMatching(/triangle/)]);
    }
    await picture('demo-bad-photo');
    await page.click('#problem button');
    await page.click('#force');
    await ask(tab, 'cross '.repeat(400));
    await sees('.caption .failed', /is over 2000 characters. Give a word/);
    await kill();
    await ask(tab, 'cross');
    await sees('article:first-child .failed', /server does not answer/);
    expect(await inView('article:first-child')).toBe(true);
    await picture('demo-no-server');
    await server(new URL(url).port, 'demo', '--model', SHAPES_MODEL);
    await page.click('article:first-child .caption button');
    await sees('article:first-child .text', /cross/);
    expect(await page.evaluate('document.activeElement.className')).toBe('caption');
  });

  test("a second model's download shows its progress and then its failure, while the first captions", async ({
    skip,
  }) => {
    const [{ open }, { breakOff }] = [await visitor(skip), await stallingHub()];
    const tab = await demoWithScene(open, DESKTOP, 'shipped');
    await ask(tab, 'triangle');
    await tab.sees('.caption', /triangle.*\nLoading the model… 3 of 10 MB downloaded/);
    await tab.picture('demo-loading');
    // More cards wait for the download than a browser has connections.
    const guides = ['cross', 'star', 'circle', 'square', 'red', 'blue'];
    for (const guide of guides) await ask(tab, guide);
    await expect.poll(() => tab.texts('.text'), { timeout: 60_000 }).toHaveLength(7);
    for (const guide of guides) await tab.page.$eval(`[aria-label="Cancel “${guide}”"]`, (button) => button.click());
    expect(await tab.texts('h2')).toEqual(['“triangle”']);
    breakOff();
    await tab.sees('.caption', /triangle.*\nA model could not be downloaded.*Try again/);
    await tab.picture('demo-failed');
  });
});
