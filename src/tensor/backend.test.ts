import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { packagePath } from '../io/paths';
import { ready } from './backend';
import { builtBindingPath } from './native/build';

const PRODUCTS = `
  const tf = require('@tensorflow/tfjs');
  process.on('SIGWINCH', () => {});
  require('./dist/src/tensor/backend').ready().then(() => {
    const { dense } = require('./dist/src/tensor/ops');
    console.log('ready');
    for (let rows = 300; rows < 1500; rows += 10)
      tf.tidy(() => void tf.grads(dense)([[rows, 128], [512, 128], [512]].map((shape) => tf.ones(shape))));
  });`;

test('signals that arrive during matrix products do no harm', async ({ skip }) => {
  if (!(await ready()).detail.endsWith(builtBindingPath('cpu'))) skip('this is not the binding that the kit builds');
  const env = { ...process.env, TF_NUM_INTRAOP_THREADS: '1' };
  const child = spawn(process.execPath, ['-e', PRODUCTS], { cwd: packagePath(), env });
  await once(child.stdout, 'data');
  const signals = setInterval(() => child.kill('SIGWINCH'), 1);
  expect(await once(child, 'exit').finally(() => clearInterval(signals))).toEqual([0, null]);
});
