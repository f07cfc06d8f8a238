import { expect, test } from 'vitest';
import { scenes, type ScenesPart } from '../corpus/scenes';
import { COLOURS, SEEN_COLOURS, SEEN_SHAPES } from '../corpus/scenes/drawing';
import type { Example, Label } from '../corpus/types';
import { UserError } from '../io/errors';
import { scenesDetector, scenesExtractor, scenesLabeller } from './scenes';

async function extracted(part: ScenesPart) {
  const corpus = scenes(part, { size: 'smoke' });
  const byImage = new Map<string, Example[]>();
  for await (const example of corpus.examples())
    byImage.set(example.image, [...(byImage.get(example.image) ?? []), example]);
  const extractor = await scenesExtractor.open();
  return Promise.all(
    [...byImage].map(async ([image, examples]) => ({
      examples,
      features: (await extractor.prepare(await corpus.photo(image), {}))(),
    })),
  );
}
const names = (labels: Label[], kind: Label['kind']) =>
  new Set(labels.filter((label) => label.kind === kind).map(({ label }) => label));

test("the global feature holds each shape's colour and size in that shape's bin", async () => {
  const width = scenesExtractor.gives['scenes-global'][1] / SEEN_SHAPES.length;
  for (const { examples, features } of await extracted('sentences')) {
    for (const [name, [rows, columns]] of Object.entries(scenesExtractor.gives))
      expect(features[name]).toHaveLength(rows * columns);
    for (const { guide, caption } of examples) {
      const bin = features['scenes-global'].subarray(SEEN_SHAPES.findIndex((shape) => shape === guide) * width);
      [...SEEN_COLOURS, 'small', 'large'].forEach((word, at) => {
        if (caption.split(' ').includes(word)) expect(bin[at]).toBeGreaterThan(0.8);
      });
    }
  }
});

test('the detector names the seen shapes only, and the labeller every shape and colour', async () => {
  for (const { examples, features } of await extracted('unseen')) {
    const shapes = new Set(examples.map(({ guide }) => guide));
    const colours = examples.flatMap(({ caption }) => caption.split(' ').filter((word) => word in COLOURS));
    expect(names(scenesDetector.labels(features), 'object')).toEqual(
      new Set(SEEN_SHAPES.filter((shape) => shapes.has(shape))),
    );
    expect(names(scenesLabeller.labels(features), 'object')).toEqual(shapes);
    expect(names(scenesLabeller.labels(features), 'concept')).toEqual(new Set(colours));
  }
});

test('bytes that are no picture are refused', async () => {
  await expect((await scenesExtractor.open()).prepare(Buffer.from('text'), {})).rejects.toThrow(UserError);
});
