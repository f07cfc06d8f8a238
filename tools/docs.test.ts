import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../src/corpus/miniatures.fixture';
import { packagePath } from '../src/io/paths';

/** Runs a page's JavaScript as one script, in a project that has the kit installed. */
async function run(page: string) {
  const blocks = [...readFileSync(packagePath(page), 'utf8').matchAll(/^```(js|ts)\n(.*?)^```/gms)];
  const [cwd, script] = [temporaryFolder(), blocks.map((block) => block[2]).join('')];
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(packagePath(), join(cwd, 'node_modules', 'guided-captioning'), 'junction');
  writeFileSync(join(cwd, 'script.mjs'), script);
  return { script, ...(await promisify(execFile)(process.execPath, ['script.mjs'], { cwd })) };
}

test("the README's script is under 20 lines, and trains a model whose captions hold their guides", async () => {
  const { script, stdout } = await run('README.md');
  const captions = [...stdout.matchAll(/ {2}(.+) → (.+)/g)];
  expect(script.split('\n').length).toBeLessThan(20);
  expect(captions.filter(([, guide, caption]) => caption.includes(guide)).length).toBeGreaterThan(5);
  expect(Number(/CIDEr (.+)/.exec(stdout)[1])).toBeGreaterThan(1);
});

test('every example of docs/api.md runs, and TensorFlow logs nothing', async () => {
  const { stdout, stderr } = await run('docs/api.md');
  expect(stdout).toMatch(/CIDEr: [\d.]+, words: [\d.]+/);
  expect(stdout).not.toMatch(/NaN|undefined/);
  expect(stderr).not.toMatch(/absl|\.cc:\d+/);
});
