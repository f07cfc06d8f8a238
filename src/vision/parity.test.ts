/** The networks against values kept from Python's transformers. No test downloads a model. */
import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { findHubFile } from '../io/hub';
import { packagePath } from '../io/paths';
import { DETR_WEIGHTS, detrExtractor } from './detr';
import { readEmbeddedLabels, SHIPPED_LABELS } from './label-list';
import * as parity from './parity.fixture';
import { pattern, png } from './pattern.fixture';
import { SIGLIP_IMAGE_WEIGHTS } from './siglip-image';
import { embedTexts, SIGLIP_TEXT_WEIGHTS, SIGLIP_TOKENIZER } from './siglip-text';

const expected = JSON.parse(readFileSync(packagePath('tools', 'vision-parity', 'expected.json'), 'utf8'));

function testWith(files, name, body) {
  test(name, async ({ skip }) => {
    const absent = files.find((file) => !findHubFile(file));
    if (absent) skip(`${absent.prefix ?? ''}${absent.file} of ${absent.model} is not on this machine`);
    await body();
    expect(tf.memory().numTensors).toBe(0);
  });
}

function expectParity(outputs) {
  for (const [name, inputs] of Object.entries(outputs)) {
    expect(inputs.length).toBe(expected[name].length);
    inputs.forEach((values, input) =>
      expect(parity.largestDifference(parity.sampleOf(values), expected[name][input]), name).toBeLessThanOrEqual(
        parity.TOLERANCES[name],
      ),
    );
  }
}

const TEXT_HALF = [SIGLIP_TEXT_WEIGHTS, SIGLIP_TOKENIZER];

testWith([SIGLIP_IMAGE_WEIGHTS], "SigLIP's image half equals transformers'", async () =>
  expectParity(await parity.siglipOutputs([parity.PATTERN.siglip])),
);

testWith(TEXT_HALF, "SigLIP's tokenizer and text half equal transformers'", async () =>
  expectParity(await parity.textOutputs(parity.TEXTS)),
);

testWith([DETR_WEIGHTS], "DETR equals transformers'", async () =>
  expectParity(await parity.detrOutputs([parity.PATTERN.detr])),
);

testWith([DETR_WEIGHTS], 'DETR gives 16 boxes inside a photo of any shape', async () => {
  const network = await detrExtractor().open();
  for (const photo of [pattern(3000, 2), pattern(1, 1)]) {
    const features = (await network.prepare(await png(photo), {}))();
    expect(features['detr-boxes'].filter((edge) => edge >= 0 && edge <= 1).length).toBe(16 * 4);
    expect(features['detr-backbone'].filter(Number.isFinite).length).toBe(16 * 2048);
  }
  network.dispose();
});

testWith(TEXT_HALF, 'the shipped embeddings are those of their labels', async () => {
  const labels = readEmbeddedLabels(SHIPPED_LABELS).filter((_, row) => row % 1000 === 7);
  const embeddings = await embedTexts(labels.map(({ label }) => `a photo of ${label}`));
  labels.forEach(({ embedding }, row) =>
    expect(parity.largestDifference(embedding, embeddings[row])).toBeLessThan(0.01),
  );
});
