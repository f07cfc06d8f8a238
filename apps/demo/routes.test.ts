import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { samplePhotos } from '../../src/corpus/samples';
import { findHubFile, placeIn } from '../../src/io/hub';
import { packagePath } from '../../src/io/paths';
import { DETR_WEIGHTS } from '../../src/vision/detr';
import { SIGLIP_IMAGE_WEIGHTS } from '../../src/vision/siglip-image';
import { SIGLIP_TEXT_WEIGHTS } from '../../src/vision/siglip-text';
import { cli, server } from '../cli/cli.fixture';
import { SCENE, SHAPES_MODEL, stallingHub } from './demo.fixture';

/** What each sample shows, of the things that can be suggested. Model-labelled. */
const IN_THE_PHOTO = {
  astronaut: 'person woman hair face uniform suit helmet flag rocket',
  cat: 'cat kitten eye nose ear muzzle face head',
  coffee: 'coffee cup spoon plate table',
  photographer: 'person man coat suit glove camera lens tripod grass field building sky',
  rocket: 'rocket tower platform pole light sky',
};

async function demo() {
  const { url } = await server(0, 'demo', '--model', 'shipped');
  const post = async (path, body) => (await fetch(url + path, { method: 'POST', body })).json();
  return {
    upload: async (name) => (await post('photo', samplePhotos()[name].photo)).id,
    ask: (path, request) => post(path, JSON.stringify(request)),
    status: async () => (await fetch(`${url}status`)).json(),
  };
}

test('suggestions are in their photo, their captions say them, and an absent guide is marked', async ({ skip }) => {
  if (![SIGLIP_IMAGE_WEIGHTS, SIGLIP_TEXT_WEIGHTS, DETR_WEIGHTS].every(findHubFile))
    skip('SigLIP and DETR are not on this machine');
  const { upload, ask } = await demo();
  for (const [name, things] of Object.entries(IN_THE_PHOTO)) {
    const photo = await upload(name);
    const guides = (await ask('suggest', { photo })).map(({ guide }) => guide);
    expect(guides.length).toBeGreaterThanOrEqual(2);
    for (const guide of guides) {
      const { caption } = await ask('caption', { photo, guide });
      expect.soft(things.split(' ')).toContain(guide);
      expect.soft(caption).toContain(guide);
      expect.soft(caption).not.toMatch(/\b(\w+) \1\b/);
      expect.soft(await ask('check', { photo, guide }), guide).toMatchObject({ unlikely: false });
    }
    expect.soft(await ask('check', { photo, guide: 'toilet' }), name).toMatchObject({ unlikely: true });
  }
});

test("captions go on while the detector is downloaded, and the download's progress is told", async ({ skip }) => {
  const siglip = findHubFile(SIGLIP_IMAGE_WEIGHTS) ?? skip('SigLIP is not on this machine');
  const [{ breakOff }, models] = [await stallingHub(), temporaryFolder()];
  const place = placeIn(models, SIGLIP_IMAGE_WEIGHTS);
  mkdirSync(dirname(place), { recursive: true });
  symlinkSync(siglip, place);
  vi.stubEnv('GUIDED_CAPTIONING_MODELS', models);
  const { upload, ask, status } = await demo();
  const photo = await upload('cat');
  const suggested = ask('suggest', { photo });
  await expect.poll(status, { timeout: 60_000 }).toEqual([{ state: 'ready', download: { downloaded: 3, of: 10 } }]);
  expect((await ask('caption', { photo, guide: 'cat' })).caption).toMatch(/\bcat\b/);
  breakOff();
  expect((await suggested).error).toMatch(/could not be downloaded/);
});

test('the server answers during a long forced guide and can cancel it, and a model that ends is loaded again', async () => {
  // The compiled files, since the model's process starts from one.
  const [{ ModelProcess }, { demoRoutes }, { serve }] = ['demo/model-process', 'demo/routes', 'loopback'].map((name) =>
    createRequire(__filename)(packagePath('dist', 'apps', name)),
  );
  const model = new ModelProcess('shapes', SHAPES_MODEL);
  onTestFinished(() => model.stop());
  const [url, run] = [await serve(demoRoutes([model]), 0), vi.spyOn(model, 'run')];
  const post = async (path, body, signal?) => (await fetch(url + path, { method: 'POST', body, signal })).json();
  const [{ id: photo }, controller] = [await post('photo', readFileSync(SCENE)), new AbortController()];
  const caption = (guide, signal?) => post('caption', JSON.stringify({ photo, guide, force: true }), signal);
  const long = caption('ж'.repeat(290), controller.signal);
  await vi.waitUntil(() => run.mock.calls.length, { timeout: 60_000 });
  // Suggestions have their own turn, so these come between two of the caption's steps.
  for (let turn = 0; turn < 3; turn++) expect(await post('suggest', JSON.stringify({ photo }))).not.toHaveLength(0);
  controller.abort();
  await expect(long).rejects.toThrow(/abort/);
  await expect(run.mock.results[0].value).rejects.toThrow(/abort/);
  expect((await caption('ж'.repeat(1000))).error).toMatch(/is too long to force\. Give a word/);

  model.stop();
  await expect.poll(() => model.status.state, { timeout: 60_000 }).toBe('failed');
  expect((await caption('cross')).caption).toContain('cross');
});

test('a demo with no model that loads says why, and ends', async () => {
  const { status, stderr } = await cli('demo', '--port', '0', '--model', join(temporaryFolder(), 'nothing'));
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: .*nothing[^\n]*\n$/)]);
});
