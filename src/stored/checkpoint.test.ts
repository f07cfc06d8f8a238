import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { checkpointPath, loadModel, loadWeights, saveModel } from './checkpoint';
import { defineModel } from '../core';
import { toyModel, valuesOf } from '../core/toy.fixture';

const folder = mkdtempSync(join(tmpdir(), 'a checkpoint '));
afterAll(() => rmSync(folder, { recursive: true }));

test('a checkpoint gives back the weights, the vocabulary and the settings', async () => {
  const model = await toyModel({ copy: true });
  await saveModel(folder, model);
  const loaded = await loadModel(folder);
  expect(loaded.settings).toEqual(model.settings);
  expect(loaded.vocabulary.merges).toEqual(model.vocabulary.merges);
  expect(valuesOf(loaded)).toEqual(valuesOf(model));
});

test('a model of your own is saved as its weights', async () => {
  const own = async (seed) => {
    const { tokenizer, weights, logits } = await toyModel({ seed });
    return defineModel({ tokenizer, weights, logits });
  };
  const [saved, other] = [await own(1), await own(2)];
  await saveModel(folder, saved);
  await expect(loadModel(folder)).rejects.toThrow(/a model of your own.*loadWeights/);
  loadWeights(folder, other);
  expect(valuesOf(other)).toEqual(valuesOf(saved));
});

test('a checkpoint that is missing, cut short or altered is refused by name', async () => {
  await expect(loadModel(join(folder, 'absent'))).rejects.toThrow(/absent holds no model/);
  await saveModel(folder, await toyModel());
  const path = checkpointPath(folder);
  const bytes = readFileSync(path);
  const altered = Buffer.from(bytes.toString('latin1').replace('heads\\":2', 'heads\\":4'), 'latin1');
  for (const damaged of [bytes.subarray(0, 3), bytes.subarray(0, 500), bytes.subarray(0, -4), altered]) {
    writeFileSync(path, damaged);
    await expect(loadModel(folder)).rejects.toThrow(
      expect.objectContaining({ name: 'UserError', message: expect.stringContaining(path) }),
    );
  }
});
