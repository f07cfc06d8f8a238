import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../src/io/paths';
import { Kernel } from './kernel';

const built = (...parts) => `require(${JSON.stringify(packagePath('dist', ...parts))})`;
const PAUSE = 'await new Promise((resolve) => setTimeout(resolve, 5));';

// Windows cannot send a process SIGINT.
describe.skipIf(process.platform === 'win32')('the kernel', () => {
  let kernel;
  beforeAll(async () => void (kernel = await Kernel.start(packagePath('notebooks'))));
  afterAll(() => kernel.close());

  // After a cell fails, tslab turns cells away without a word for 200 ms, to drop those that "Run All" had queued.
  async function run(code, onMessage) {
    const result = await kernel.execute(code, onMessage);
    return result.ok || result.outputs.length > 0 ? result : run(code, onMessage);
  }
  const stopped = (code) => run(code, ({ content }) => content.text === 'working\n' && kernel.interrupt());
  const printed = async (code) => (await run(code)).outputs.map(({ text }) => text).join('');
  const ONE_LINE = { ok: false, outputs: [{ text: 'working\n' }, { name: 'stderr', text: 'Stopped.\n' }] };

  test('ends a stopped cell in one line, aborts its signal, and keeps its variables', async () => {
    for (const name of ['first', 'second']) {
      const work = `const ${name} = { turns: 0, signal: ${built('src', 'figures', 'notebook')}.interruptSignal() };
        for (;;) { ${PAUSE} if (++${name}.turns === 2) console.log('working'); }`;
      expect(await stopped(work)).toMatchObject(ONE_LINE);
      const next = `{ const before = ${name}.turns; for (let turn = 0; turn < 9; turn++) ${PAUSE}
        console.log(${name}.signal.aborted, ${name}.turns - before); }`;
      expect(await printed(next)).toBe('true 0\n');
    }
  });

  test('stops a loop that never yields', async () => {
    expect(await stopped("const kept = 7; console.log('working'); for (;;);")).toMatchObject(ONE_LINE);
    expect(await printed('console.log(kept, { kept }, first.turns > 0)')).toBe('7 { kept: 7 } true\n');
  });

  test('shows progress in one place, while the cell runs', async () => {
    const lines = [];
    const code = `const progress = ${built('src', 'figures', 'display')}.liveProgress('Scoring');
      progress.update(1, 2000); progress.update(2000, 2000);`;
    const { outputs } = await run(code, ({ content }) => content.data && lines.push(content.data['text/plain']));
    expect(lines).toEqual([
      'Scoring…',
      expect.stringMatching(/^Scoring: 1 of 2,000, about \d+ (s|min) left$/),
      'Scoring: 2,000 of 2,000',
    ]);
    expect(outputs).toHaveLength(1);
  });

  test("shows a user's mistake without a stack, and any amount of output, and its death is reported", async () => {
    expect(await printed(`${built('src', 'figures', 'tables')}.toFrame(7)`)).toMatch(/^toFrame: rows [^\n]*\n$/);
    expect(await printed('for (let line = 0; line < 2000; line++) console.log("x");')).toBe('x\n'.repeat(2000));
    await expect(kernel.execute('process.exit(7)')).rejects.toThrow('The kernel died (exit status 7)');
  });
});

test.skipIf(process.platform === 'win32')('a busy kernel ends when the process that started it is killed', async () => {
  const script = `${built('tools', 'notebooks', 'kernel')}.Kernel.start('.').then((kernel) =>
    kernel.execute('console.log(1); for (;;);', ({ content }) => content.text && process.kill(process.pid, 'SIGKILL')))`;
  const parent = spawn(process.execPath, ['--eval', script], { stdio: ['ignore', 'ignore', 'pipe'] });
  parent.stderr.resume();
  // The kernel holds the pipe too, which closes only when both have ended.
  const [, signal] = await once(parent, 'close');
  expect(signal).toBe('SIGKILL');
});
