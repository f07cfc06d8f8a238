/** The browsers that draw the notebooks' pictures and run the pages' tests. None is downloaded. */
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, launch, type LaunchOptions } from 'puppeteer-core';

/** Edge and Firefox are not on the PATH on Windows or macOS. */
const EDGE = [
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
  '/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge',
];
const FIREFOX = ['C:\\Program Files\\Mozilla Firefox\\firefox.exe', '/Applications/Firefox.app/Contents/MacOS/firefox'];

function installed(names: string[], elsewhere: string[] = []): LaunchOptions[] {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return [...names.flatMap((name) => folders.map((folder) => join(folder, name))), ...elsewhere]
    .filter((path) => existsSync(path))
    .map((executablePath) => ({ executablePath }));
}

/** The browser that the user names; else Chromium on the PATH, Chrome or Edge. */
export async function launchChromium(): Promise<Browser | undefined> {
  const named = process.env.GUIDED_CAPTIONING_CHROMIUM;
  const candidates: LaunchOptions[] = named
    ? [{ executablePath: named }]
    : [...installed(['chromium', 'chromium-browser']), { channel: 'chrome' }, ...installed(['microsoft-edge'], EDGE)];
  for (const candidate of candidates) {
    // Its sandbox does not start as root, nor in most containers. It opens only the kit's own pages.
    const browser = await launch({ ...candidate, args: ['--no-sandbox'], timeout: 120_000 }).catch(() => undefined);
    if (browser) return browser;
  }
  return undefined;
}

export async function launchFirefox(): Promise<Browser | undefined> {
  const [found] = installed(['firefox-esr', 'firefox'], FIREFOX);
  return found && launch({ ...found, browser: 'firefox', timeout: 120_000 });
}
