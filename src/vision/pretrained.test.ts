import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { damagedCopies } from '../io/damage.fixture';
import { hubFile } from '../io/hub';
import { readPinnedJson } from '../io/pinned';
import { encodeHeader, writeSafetensors } from '../io/safetensors';
import { ready } from '../tensor/backend';
import { loadDetr } from './detr';
import { loadWeights } from './pretrained';

const VALUES = Float32Array.from({ length: 24 }, (_, at) => at / 8);
const WHOLE = Buffer.concat([
  encodeHeader([{ name: 'fc.weight', dtype: 'F32', shape: [4, 6], bytes: VALUES.byteLength }], {}),
  Buffer.from(VALUES.buffer),
]);
const pinned = (file, bytes) => ({
  model: 'lab/toy',
  revision: 'r1',
  file,
  sha256: createHash('sha256').update(bytes).digest('hex'),
});
const TOY = { ...pinned('model.safetensors', WHOLE), crc32: crc32(VALUES, crc32('fc.weight 4,6')) };

async function loadToy() {
  const weights = await loadWeights(TOY);
  const found = Object.entries(weights).map(([name, tensor]) => [name, tensor.shape, tensor.dataSync()]);
  tf.dispose(weights);
  return found;
}
const EXPECTED = [['fc.weight', [4, 6], VALUES]];

let folder;
beforeEach(async () => {
  await ready();
  folder = mkdtempSync(join(tmpdir(), 'models test '));
  vi.stubEnv('GUIDED_CAPTIONING_MODELS', folder);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

test("another model's weights in the user's folder are refused by name", async () => {
  const path = join(folder, 'facebook', 'detr-resnet-50', 'model.safetensors');
  await writeSafetensors(path, { 'fc.bias': { shape: [1], values: Float32Array.of(1) } });
  await expect(loadDetr()).rejects.toThrow(`${path} is not the model.safetensors of the model facebook/detr-resnet-50`);
});

test("damaged weights in the user's folder load whole or are refused by name, and stay where they are", async () => {
  mkdirSync(join(folder, TOY.model), { recursive: true });
  const path = join(folder, TOY.model, TOY.file);
  const { numTensors } = tf.memory();
  const property = fc.asyncProperty(damagedCopies(WHOLE), async (bytes) => {
    writeFileSync(path, bytes);
    await loadToy().then(
      (found) => expect(found).toEqual(EXPECTED),
      (error) => expect(error.message).toContain(`${path} is not the model.safetensors`),
    );
    expect(readFileSync(path)).toEqual(bytes);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(tf.memory().numTensors).toBe(numTensors);
});

test('a damaged download is fetched again, with a note', async () => {
  const json = Buffer.from('{"cup":17}');
  const server = createServer((request, response) => response.end(request.url.endsWith('.json') ? json : WHOLE));
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  const settings = {
    GUIDED_CAPTIONING_CACHE: folder,
    HF_ENDPOINT: endpoint,
    HF_HUB_OFFLINE: '',
    no_proxy: '127.0.0.1',
  };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
  const notes = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const tokens = pinned('tokenizer.json', json);
  const paths = [await hubFile(TOY), await hubFile(tokens)];
  writeFileSync(paths[0], Buffer.from(WHOLE).fill(0, WHOLE.length - 8));
  writeFileSync(paths[1], '{"cup":18}');
  expect(await loadToy()).toEqual(EXPECTED);
  expect(await readPinnedJson(tokens)).toEqual({ cup: 17 });
  for (const path of paths) expect(notes).toHaveBeenCalledWith(expect.stringContaining(`${path} is damaged`));
});
