import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type LaunchOptions } from 'playwright-core';

export async function launchChromium(): Promise<Browser | undefined> {
  for (const options of candidates()) {
    const browser = await chromium.launch(options).catch(() => undefined);
    if (browser) return browser;
  }
  return undefined;
}

/** The browser that the user names; else Chromium on the PATH, Playwright's own, Chrome or Edge. */
function candidates(): LaunchOptions[] {
  const { GUIDED_CAPTIONING_CHROMIUM, PATH = '' } = process.env;
  if (GUIDED_CAPTIONING_CHROMIUM) return [{ executablePath: GUIDED_CAPTIONING_CHROMIUM }];
  const onPath = PATH.split(delimiter)
    .flatMap((folder) => [join(folder, 'chromium'), join(folder, 'chromium-browser')])
    .filter((path) => existsSync(path));
  return [...onPath.map((executablePath) => ({ executablePath })), {}, { channel: 'chrome' }, { channel: 'msedge' }];
}
