/** How long a user waits: for `caption` from a cold start, and in the demo for a further guide on the same photo. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import { runScript } from '../script';
import { median } from './race';

const [MAIN, PHOTO] = [packagePath('dist', 'apps', 'cli', 'main.js'), packagePath('data', 'photos', 'coffee.jpg')];
/** The first is not timed: it fetches the model if need be, and computes the photo's features for the demo. */
const GUIDES = ['coffee', 'cup', 'spoon', 'table', 'saucer', 'morning'];

async function report(what: string, limit: number, work: (guide: string) => unknown): Promise<void> {
  const seconds = [];
  for (const guide of GUIDES) {
    const started = performance.now();
    await work(guide);
    seconds.push((performance.now() - started) / 1000);
  }
  const middle = median(seconds.slice(1));
  console.log(`${what}: ${middle.toFixed(2)} s; ${middle < limit ? 'meets' : 'misses'} the target of ${limit} s`);
}

runScript(async () => {
  await report('caption, from a cold start', 6, (guide) =>
    execFileSync(process.execPath, [MAIN, 'caption', PHOTO, '--guide', guide]),
  );

  const demo = spawn(process.execPath, [MAIN, 'demo', '--port', '0', '--json'], { stdio: ['ignore', 'pipe', 2] });
  try {
    const { url } = JSON.parse(String(await once(demo.stdout as NodeJS.ReadableStream, 'data'))) as { url: string };
    const post = async (path: string, body: BodyInit): Promise<{ id: string }> => {
      const response = await fetch(url + path, { method: 'POST', body });
      if (!response.ok) throw new UserError(await response.text());
      return response.json();
    };
    const { id: photo } = await post('photo', new Uint8Array(readFileSync(PHOTO)));
    await report('demo, a further guide', 0.5, (guide) => post('caption', JSON.stringify({ photo, guide })));
  } finally {
    demo.kill();
  }
});
