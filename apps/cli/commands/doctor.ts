import { availableParallelism } from 'node:os';
import * as tf from '@tensorflow/tfjs';
import type { Command } from 'commander';
import { UserError } from '../../../src/io/errors';
import { findHubFile } from '../../../src/io/hub';
import { cachePath } from '../../../src/io/paths';
import { ready } from '../../../src/tensor/backend';
import { dense } from '../../../src/tensor/ops';
import { DETR_WEIGHTS } from '../../../src/vision/detr';
import { SIGLIP_IMAGE_WEIGHTS } from '../../../src/vision/siglip-image';
import { columns, printResult } from '../output';

export function define(command: Command): void {
  command
    .description('report the backend and the device in use, the cache, and the models on this machine')
    .action(run);
}

async function run({ json }: { json?: boolean }): Promise<void> {
  const { name: backend, device, detail } = await ready();
  const [sum] = tf.tidy(() => dense(tf.tensor([[1, 2]]), tf.tensor([[3, 4]]), tf.tensor([5])).dataSync());
  if (sum !== 16) throw new UserError(`The ${backend} backend computes 1·3 + 2·4 + 5 as ${sum}. See environment.md.`);
  const models = Object.fromEntries(
    [SIGLIP_IMAGE_WEIGHTS, DETR_WEIGHTS].map((file) => [file.model, findHubFile(file) ?? null]),
  );
  const facts = {
    backend,
    device,
    detail,
    node: process.version,
    system: `${process.platform} ${process.arch}`,
    cores: availableParallelism(),
    cache: cachePath(),
  };
  printResult({ ...facts, models }, json, () =>
    columns(
      Object.entries({ ...facts, ...models }).map(([name, value]) => [
        name,
        String(value ?? 'downloaded on first use'),
      ]),
    ),
  );
}
