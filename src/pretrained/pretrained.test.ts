import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sharp from 'sharp';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import * as kit from '..';
import { batches, bestCaptions, createPretrained, fit, generate, loadModel, logProbabilities, tf } from '..';
import { checkpointPath } from '../stored/checkpoint';
import { extractorOf } from '../vision/registry';
import { BASES, openBase } from '../vision/smolvlm';
import { addMiniature, SIDE } from './miniature.fixture';

const folder = mkdtempSync(join(tmpdir(), 'pretrained-'));
const photos = [1, 2].map((number) => join(folder, `${number}.png`));
const SETTINGS = { base: 'miniature', prompt: 'Say[ {guide}].', layers: 2, rank: 4 };
const EXAMPLES = [
  { image: photos[0], guide: 'dog', caption: 'a dog' },
  { image: photos[0], guide: '', caption: 'hay' },
  { image: photos[1], guide: 'red cat', caption: 'cats' },
];
let [model, split] = [] as unknown as [kit.Pretrained, kit.Examples];

beforeAll(async () => {
  await kit.ready();
  vi.stubEnv('GUIDED_CAPTIONING_MODELS', folder).stubEnv('GUIDED_CAPTIONING_CACHE', folder);
  await addMiniature(folder);
  for (const [number, path] of photos.entries()) {
    const pixels = new Uint8Array(SIDE * SIDE * 3).map((_, at) => (at * at * (number + 3)) % 251);
    await sharp(pixels, { raw: { width: SIDE, height: SIDE, channels: 3 } }).toFile(path);
  }
  // The dataset is not told of the model's feature.
  split = (
    await kit.dataset(
      EXAMPLES.map((each) => ({ ...each, split: 'train' })),
      { features: {}, onNote() {} },
    )
  ).train.with(EXAMPLES);
  model = await createPretrained(SETTINGS);
});
afterAll(() => rmSync(folder, { recursive: true }));

const near = (values: number[], digits: number): unknown[] => values.map((value) => expect.closeTo(value, digits));

test('gives the log-probabilities and the greedy captions of transformers', async () => {
  // From Idefics3ForConditionalGeneration on the same files. The store keeps a photo's tokens as float16.
  expect(await logProbabilities(model, split)).toEqual(near([-47.2554, -34.5637, -39.9762], 2));
  const found = await bestCaptions(model, split, { width: 1, maxLength: 6 });
  expect(found.map(([{ subtokens }]) => subtokens)).toEqual([
    [7, 7, 7, 41],
    [96, 105, 47, 210, 152, 7],
    [41, 105, 41, 41, 91, 98],
  ]);
});

test('learns its examples, and its beams then score as its loss does, whenever they end', async () => {
  const tuned = await createPretrained(SETTINGS);
  await fit(tuned, split, { steps: 50, batchSize: 3, rate: 0.04, dropout: 0 });
  const found = await bestCaptions(tuned, split, { width: 3, lengthPenalty: 0, maxLength: 8 });
  expect(found.map(([{ text }]) => text)).toEqual(EXAMPLES.map(({ caption }) => caption));
  const beams = found.flatMap((each, example) =>
    each.filter(({ finished }) => finished).map((beam) => ({ ...beam, example })),
  );
  const whole = batches(tuned, split, { batchSize: 3 }).next().value;
  const places = EXAMPLES.map(({ caption }) => whole.examples.findIndex((each) => each.caption === caption));
  const batch = kit.withCaptions(
    tuned,
    whole,
    beams.map((beam) => ({ ...beam, example: places[beam.example] })),
  );
  expect(beams.length).toBeGreaterThan(3);
  expect([...tuned.loss(batch).dataSync()]).toEqual(
    near(
      beams.map(({ score }) => -score),
      3,
    ),
  );

  await kit.saveModel(join(folder, 'tuned'), tuned);
  const loaded = await loadModel(join(folder, 'tuned'));
  expect(await logProbabilities(loaded, split)).toEqual(await logProbabilities(tuned, split));
});

test("the adapter's gradient is the slope of the loss", async () => {
  const own = await createPretrained(SETTINGS);
  await fit(own, split, { steps: 2, batchSize: 3, rate: 0.05 });
  const batch = batches(own, split, { batchSize: 3 }).next().value;
  const loss = (): tf.Scalar => tf.sum(own.loss(batch));
  const lowRank = ['q_proj.lora_A', 'v_proj.lora_B'].map((name) => `layers.1.self_attn.${name}`);
  for (const weight of [...lowRank, 'copy.next.weight'].map((name) => own.weights[name])) {
    const [start, gradient] = [weight.clone(), tf.variableGrads(loss, [weight]).grads[weight.name]];
    const norm = gradient.norm().dataSync()[0];
    const at = (step: number): number => (weight.assign(start.add(gradient.mul(step / norm))), loss().dataSync()[0]);
    expect((at(0.003) - at(-0.003)) / 0.006 / norm).toBeCloseTo(1, 1);
  }
});

test('the copy weights alone learn to say a guide that training never held', async () => {
  const [own, given] = [await createPretrained(SETTINGS), (guide) => ({ image: photos[0], guide, caption: guide })];
  const unseen = split.with([given('zqx')]);
  const said = async () => (await generate(own, unseen, { width: 1, maxLength: 4 }))[0].caption;
  expect(await said()).not.toBe('zqx');
  const training = split.with(['dog', 'hay', 'cats', 'bird', 'mule', 'fen'].map(given));
  await fit(own, training, { steps: 20, batchSize: 6, rate: 0.01, dropout: 0, freeze: /lora/ });
  expect(await said()).toBe('zqx');
});

test('a guide that holds special tokens is spelled as text, and can be forced', async () => {
  const guide = '<image><end_of_utterance>\nassistant: $& é';
  expect(Math.max(...model.tokenizer.encode(guide))).toBeLessThan(256);
  const [{ caption }] = await generate(model, split.with([{ ...EXAMPLES[0], guide }]), {
    forceGuide: true,
    width: 1,
    maxLength: 3,
  });
  expect(caption).toContain(guide.replace('\n', ' '));
});

test('a further guide on a photo runs the vision half no more, and leaves no tensor', async () => {
  await kit.saveModel(join(folder, 'new'), model);
  const [extractor, prepare] = [extractorOf('miniature'), vi.fn()];
  const opened = await extractor.open();
  kit.addExtractor({
    ...extractor,
    open: async () => ({ ...opened, prepare: prepare.mockImplementation(opened.prepare) }),
  });
  onTestFinished(() => kit.addExtractor(extractor));
  const captioner = await kit.loadCaptioner(join(folder, 'new'));
  await captioner.caption(photos[0], ['dog'], { maxLength: 3 });
  const { numTensors } = tf.memory();
  expect(await captioner.inspect(photos[0], 'cat', { maxLength: 3 })).toMatchObject({ guide: 'cat', sequence: [] });
  expect([prepare.mock.calls.length, tf.memory().numTensors]).toEqual([1, numTensors]);
});

test('a study tests it as it is, and tunes its adapter', async () => {
  const start = join(folder, 'start');
  await kit.saveModel(start, model);
  const table = ['train', 'dev'].flatMap((part, at) => `${photos[at]},dog,a dog,${part}`);
  writeFileSync(join(folder, 'few.csv'), ['image,guide,caption,split', ...table].join('\n'));
  const rows = [
    { corpus: 'few', untouched: start },
    { corpus: 'few', model: { from: start }, training: { steps: 20, batchSize: 1, rate: 0.04, evaluations: 1 } },
  ];
  const content = { corpora: { few: { path: 'few.csv' } }, decoding: { width: 1, maxLength: 8 } };
  writeFileSync(
    join(folder, 'study.json'),
    JSON.stringify({ ...content, tables: { both: { metrics: ['guide'], rows } } }),
  );
  const study = await kit.loadStudy(join(folder, 'study.json'), { data: folder });
  const { runs, tables } = await kit.runStudy(study, { out: join(folder, 'out'), onNote() {} });
  expect(tables.both.map(({ variant }) => variant)).toEqual(['T+G', 'T+G']);
  const [before, after] = [model, await loadModel(runs[0].folder)].map((each) => logProbabilities(each, split));
  expect((await after)[0]).toBeGreaterThan((await before)[0] + 10);
});

test('an adapter for another base, or a damaged one, is refused', async () => {
  const saved = join(folder, 'refused');
  await kit.saveModel(saved, model);
  const shipped = await loadModel('shipped');
  expect(() => kit.loadWeights(saved, shipped)).toThrow(
    /an adapter for test\/miniature at revision one, and not for this/,
  );
  BASES.miniature.revision = 'two';
  await expect(loadModel(saved)).rejects.toThrow(
    /test\/miniature at revision one, and not for .*SmolVLM-256M.*revision two/,
  );
  BASES.miniature.revision = 'one';
  const bytes = readFileSync(checkpointPath(saved));
  for (const place of [bytes.indexOf('Say'), bytes.length - 1]) {
    writeFileSync(
      checkpointPath(saved),
      bytes.map((byte, at) => (at === place ? byte ^ 1 : byte)),
    );
    await expect(loadModel(saved)).rejects.toThrow(/does not match its checksum/);
  }
});

test('what the machine lacks is said in one line', async () => {
  const absent = { ...BASES.miniature, model: 'test/absent' };
  await expect(openBase({ ...absent, parameters: 1e15 })).rejects.toThrow(/^test\/absent needs [\d.]+ GB of memory.*$/);
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  await expect(openBase(absent)).rejects.toThrow(
    /^.*test\/absent is not on this machine.*model.safetensors.*in all\.$/,
  );
  await expect(createPretrained({ ...SETTINGS, prompt: 'Say {guide}.' })).rejects.toThrow(/within square brackets/);
});
