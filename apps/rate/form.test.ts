import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { cliJson, server } from '../cli/cli.fixture';
import { inEachBrowser, PHONE } from '../page.fixture';
import { readAnswers } from './answers';
import { exportRound } from './export';
import { itemsFor, openRound } from './round';
import { MARKUP, smallRound } from './round.fixture';

/** Types the keys and Enter, and waits for the next item. */
async function answer({ page, text }, keys) {
  const before = await text('#progress');
  await page.bringToFront();
  await page.keyboard.type(keys);
  await page.keyboard.press('Enter');
  await expect.poll(() => text('#progress'), { timeout: 60_000 }).not.toBe(before);
}

const chosen = ({ page }) => page.$$eval('input:checked', (radios) => radios.map(({ value }) => value).join(' '));

/** The four values of each answer that the server has, in the order of the rater's items. */
async function stored(folder) {
  const round = await openRound(folder);
  const answers = readAnswers(folder, round);
  return itemsFor(round, 'rater-1')
    .flatMap(({ id }) => answers.filter(({ item }) => item === id))
    .map((given) => Object.values(given).slice(2).join(' '));
}

async function exportedForm() {
  const { round } = await smallRound();
  return pathToFileURL((await exportRound(round, await openRound(round), []))[0]).href;
}

/** Presses the button, and gives the four values of each row of the file that comes. */
async function download({ page }, folder) {
  const file = join(folder, 'answers-rater-1.csv');
  rmSync(file, { force: true });
  await page.click('#download');
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8'), { timeout: 60_000 }).toMatch(/^round.*\n$/s);
  const rows = readFileSync(file, 'utf8').trim().split('\n').slice(1);
  return rows.map((row) => row.split(',').slice(3).join(' ').trim());
}

inEachBrowser((visitor) => {
  test('three raters, one through the exported file, rate across a restart, and every answer is in the table', async ({
    skip,
  }) => {
    const { open, downloads } = await visitor(skip);
    const { round, counts } = await smallRound();
    expect(counts).toMatchObject({ captions: 4, items: 3, ratings: 9 });
    const first = await server(0, 'rate', round);
    const tab = await open(first.url);
    const { page, text, sees, picture, violations } = tab;
    const shown = [];
    async function rate(count, keysByFirstLetter) {
      for (let item = 0; item < count; item++) {
        shown.push(await text('#caption'));
        await answer(tab, keysByFirstLetter[shown.at(-1)[0]]);
      }
    }

    expect(await violations()).toEqual([]);
    await picture('rate-names');
    await Promise.all([page.waitForNavigation(), page.click('a')]);
    expect(await page.content()).not.toMatch(/"system"|"second"/);
    expect(await violations()).toEqual([]);
    await picture('rate-form');
    const generous = { a: '2332', '<': '2221', '=': '1' };
    await rate(2, generous);
    await first.kill();
    await server(new URL(first.url).port, 'rate', 'serve', round);
    await page.reload();
    await sees('#progress', /2 of 3 answered/);
    await rate(1, generous);
    await page.goto(`${first.url}?rater=rater-2`);
    await rate(3, generous);

    const { files } = await cliJson('rate', 'export', round);
    await page.goto(pathToFileURL(files[2]).href);
    await rate(1, { a: '2232', '<': '2111', '=': '1' });
    await page.reload();
    await rate(2, { a: '2232', '<': '2111', '=': '1' });
    await picture('rate-end');
    await page.click('#download');
    const sent = join(downloads, 'answers-rater-3.csv');
    await expect.poll(() => existsSync(sent) && readFileSync(sent, 'utf8'), { timeout: 60_000 }).toMatch(/\n$/);
    expect(await cliJson('rate', 'import', round, sent)).toMatchObject([{ added: 3 }]);

    expect(shown.filter((caption) => caption === MARKUP)).toHaveLength(3);
    expect(await page.title()).toBe('Rate guided captions');
    const { ratings, scores } = await cliJson('rate', 'tables', round);
    expect(ratings).toBe(9);
    expect(scores).toMatchObject([
      {
        system: 'first',
        ratings: 6,
        informativeness: expect.closeTo((5 / 6 + 1 / 3) / 2),
        correctness: expect.closeTo((1 + 1 / 3) / 2),
        fluency: 0.5,
      },
      { system: 'second', ratings: 6, present: 0.5, informativeness: expect.closeTo(5 / 6), fluency: 1 },
    ]);
    for (const file of ['items.csv', 'ratings.csv'])
      expect(readFileSync(join(round, file), 'utf8')).toContain(",'=1+1");
  });

  test("two tabs of the exported file keep each other's answers", async ({ skip }) => {
    const [{ open, downloads }, url] = [await visitor(skip), await exportedForm()];
    const [left, right] = [await open(url), await open(url)];
    await answer(left, '1');
    await right.sees('#progress', /1 of 3 answered. This is item 2/);
    await answer(right, '2332');
    await left.sees('#progress', /2 of 3 answered. This is item 3/);
    await answer(left, '2111');
    await right.page.bringToFront();
    await right.sees('#progress', /3 of 3 answered/);
    expect(await download(right, downloads)).toEqual(['0', '1 1 1 1', '1 0 0 0']);
  });

  test('a download holds the choices on screen, or asks if they are only half made', async ({ skip }) => {
    const { open, downloads } = await visitor(skip);
    const tab = await open(await exportedForm());
    await tab.page.keyboard.type('2321');
    expect(await download(tab, downloads)).toEqual(['1 1 0.5 0']);
    await answer(tab, '');
    await tab.page.keyboard.type('23');
    const asked = [];
    tab.page.on('dialog', (dialog) => (asked.push(dialog.message()), dialog.accept()));
    expect(await download(tab, downloads)).toEqual(['1 1 0.5 0']);
    expect([asked, await chosen(tab)]).toEqual([[expect.stringMatching(/item 2 are not saved/)], '1 1']);
  });

  test('a slip is corrected by the keys, and no change is dropped on leaving', async ({ skip }) => {
    const [{ open }, { round }] = [await visitor(skip), await smallRound()];
    const url = `${(await server(0, 'rate', round)).url}?rater=rater-1`;
    const tab = await open(url);
    const { page, sees } = tab;
    const back = async (item) => (await page.click('#back'), sees('#progress', `This is item ${item}.`));
    const asksBeforeLeaving = () => page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))");
    await answer(tab, '2332');
    await back(1);
    await answer(tab, '21');
    await answer(tab, '1');
    await back(2);
    await answer(tab, '2222');
    await back(2);
    for (const key of ['ArrowDown', 'ArrowDown', '3']) await page.keyboard.press(key);
    expect([await stored(round), await asksBeforeLeaving()]).toEqual([['1 0 1 1', '1 0.5 0.5 1'], true]);
    await back(1);
    expect([await stored(round), await asksBeforeLeaving()]).toEqual([['1 0 1 1', '1 0.5 1 1'], false]);

    await page.keyboard.press('Backspace');
    const later = await open(url);
    expect([await later.text('#progress'), await chosen(later)]).toEqual([expect.stringContaining('item 1.'), '1 0 1']);
  });

  test('on a phone, a server that hangs gets a warning in view and a retry, and the next item opens at its top', async ({
    skip,
  }) => {
    const [{ open }, { round }] = [await visitor(skip), await smallRound()];
    const { url, signal } = await server(0, 'rate', round);
    const { page, sees, inView, picture } = await open(`${url}?rater=rater-1`, PHONE);
    await picture('rate-phone');
    for (const name of ['present', 'informativeness', 'correctness', 'fluency'])
      await page.$eval(`[name=${name}][value="1"]`, (radio) => radio.click());
    await page.evaluate('scrollTo(0, 260)');
    expect([await page.evaluate('scrollY > 0'), await inView('#photo, #caption, #save')]).toEqual([true, true]);
    await picture('rate-phone-scrolled');

    signal('SIGSTOP');
    await page.click('#save');
    await sees('#problem', /Not saved: the server does not answer/);
    expect(await inView('#problem')).toBe(true);
    await picture('rate-phone-unsaved');
    signal('SIGCONT');
    await page.click('#problem button');
    await sees('#progress', /1 of 3 answered. This is item 2/);
    expect([await stored(round), await page.evaluate('scrollY')]).toEqual([['1 1 1 1'], 0]);
  });
});
