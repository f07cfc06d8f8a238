import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ready } from '../tensor/backend';
import { checkpointPath, loadModel, saveModel } from './checkpoint';
import { toyModel } from './toy.fixture';

const folder = mkdtempSync(join(tmpdir(), 'a checkpoint '));
beforeAll(ready);
afterAll(() => rmSync(folder, { recursive: true }));

test('a checkpoint gives back the weights, the vocabulary and the settings', async () => {
  const model = toyModel({ copy: true });
  await saveModel(folder, model);
  const loaded = loadModel(folder);
  expect(loaded.settings).toEqual(model.settings);
  expect(loaded.vocabulary.merges).toEqual(model.vocabulary.merges);
  expect(loaded.parameters.arrays()).toEqual(model.parameters.arrays());
});

test('a checkpoint that is missing, cut short or altered is refused by name', async () => {
  expect(() => loadModel(join(folder, 'absent'))).toThrow(/absent holds no model/);
  await saveModel(folder, toyModel());
  const path = checkpointPath(folder);
  const bytes = readFileSync(path);
  const altered = Buffer.from(bytes.toString('latin1').replace('heads\\":2', 'heads\\":4'), 'latin1');
  for (const damaged of [bytes.subarray(0, 3), bytes.subarray(0, 500), bytes.subarray(0, -4), altered]) {
    writeFileSync(path, damaged);
    expect(() => loadModel(folder)).toThrow(
      expect.objectContaining({ name: 'UserError', message: expect.stringContaining(path) }),
    );
  }
});
