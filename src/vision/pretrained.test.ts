import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeSafetensors } from '../io/safetensors';
import { loadDetr } from './detr';

test("another model's weights in the user's folder are refused by name", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'models test '));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'facebook', 'detr-resnet-50', 'model.safetensors');
  await writeSafetensors(path, { 'fc.bias': { shape: [1], values: Float32Array.of(1) } });
  vi.stubEnv('GUIDED_CAPTIONING_MODELS', folder);
  await expect(loadDetr()).rejects.toThrow(`${path} is not the model.safetensors of the model facebook/detr-resnet-50`);
});
