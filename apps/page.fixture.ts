/** The pages as users meet them: in each browser, on each size of screen. */
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished } from 'vitest';
import { temporaryFolder } from '../src/corpus/miniatures.fixture';
import { packagePath } from '../src/io/paths';
import { launchChromium, launchFirefox } from '../tools/chromium';

export const DESKTOP = { width: 1280, height: 720 };
export const PHONE = { width: 360, height: 640 };

/** A tab that fails the test if its script throws. `SCREENSHOTS` names a folder for pictures of it. */
async function openTab(context, browserName, url, screen) {
  const page = await context.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  onTestFinished(() => expect(errors).toEqual([]));
  page.setDefaultTimeout(60_000);
  await page.setViewport(screen);
  await page.goto(url);
  const texts = (selector) => page.$$eval(selector, (all) => all.map(({ textContent }) => textContent));
  const text = async (selector) => (await texts(selector)).join('\n');
  const { SCREENSHOTS } = process.env;
  return {
    page,
    texts,
    text,
    /** Waits until the elements' text, a line for each, matches. */
    sees: (selector, pattern) => expect.poll(() => text(selector), { timeout: 60_000 }).toMatch(pattern),
    /** Whether there are such elements, and each lies wholly on the screen, under no other. */
    inView: (selector) =>
      page.$$eval(
        selector,
        (all) =>
          all.length > 0 &&
          all.every((element) => {
            const { left, top, right, bottom } = element.getBoundingClientRect();
            const onTop = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
            const isInside = left >= 0 && top >= -1 && right <= innerWidth && bottom <= innerHeight + 1;
            return isInside && element.contains(onTop);
          }),
      ),
    picture: (name) => SCREENSHOTS && page.screenshot({ path: join(SCREENSHOTS, `${name}-${browserName}.png`) }),
    async violations() {
      await page.addScriptTag({ path: packagePath('node_modules', 'axe-core', 'axe.min.js') });
      return page.evaluate(
        'axe.run().then(({ violations }) => violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`))',
      );
    },
  };
}

/** Defines the tests once for each browser. In a test, `visitor(skip)` is someone new, whose tabs share their storage. */
export function inEachBrowser(define) {
  describe.each([
    ['Chromium', launchChromium],
    ['Firefox', launchFirefox],
  ])('in %s', (name, launch) => {
    let launched;
    afterAll(async () => (await launched)?.close());
    define(async (skip) => {
      const browser = (await (launched ??= launch())) ?? skip(`no ${name} is installed`);
      const downloads = temporaryFolder();
      const context = await browser.createBrowserContext({
        downloadBehavior: { policy: 'allow', downloadPath: downloads },
      });
      onTestFinished(() => context.close());
      return { downloads, open: (url, screen = DESKTOP) => openTab(context, name, url, screen) };
    });
  });
}
