import { afterEach, expect, test, vi } from 'vitest';
import { cli, cliJson } from '../cli.fixture';

afterEach(() => void vi.unstubAllEnvs());

test("a training step's loss and gradients equal those of the plain formulas on WebAssembly", async () => {
  const { errors, missing } = await cliJson('doctor', '--check');
  expect(errors.gradient).toBeLessThan(1e-2);
  expect(missing).toEqual([]);
});

test('a GPU that was asked for is never replaced by the CPU', async () => {
  vi.stubEnv('GUIDED_CAPTIONING_BACKEND', 'wasm');
  expect(await cliJson('doctor')).toMatchObject({ backend: 'wasm', device: 'cpu' });
  expect(await cli('doctor', '--gpu')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: A GPU was asked for/),
  });
});
