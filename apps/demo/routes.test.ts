import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { samplePhotos } from '../../src/corpus/samples';
import { findHubFile, placeIn } from '../../src/io/hub';
import { packagePath } from '../../src/io/paths';
import { DETR_WEIGHTS } from '../../src/vision/detr';
import { SIGLIP_IMAGE_WEIGHTS } from '../../src/vision/siglip-image';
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
  const { url } = await server(0, 'demo');
  const post = async (path, body) => (await fetch(url + path, { method: 'POST', body })).json();
  return {
    upload: async (name) => (await post('photo', samplePhotos()[name].photo)).id,
    ask: (path, request) => post(path, JSON.stringify(request)),
    status: async () => (await fetch(`${url}status`)).json(),
  };
}

test("each sample's suggestions are in its photo, and their captions say them", async ({ skip }) => {
  if (![SIGLIP_IMAGE_WEIGHTS, DETR_WEIGHTS].every(findHubFile)) skip('SigLIP and DETR are not on this machine');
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
    }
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

test('a long forced guide is cancelled in its midst, and a model whose process ends is loaded again', async () => {
  // The compiled class, since it starts the compiled file beside it.
  const { ModelProcess } = await import(packagePath('dist', 'apps', 'demo', 'model-process.js'));
  const model = new ModelProcess('shapes', SHAPES_MODEL);
  onTestFinished(() => model.stop());
  const [photo, { signal: never }, controller] = [readFileSync(SCENE), new AbortController(), new AbortController()];
  const caption = (guide, signal) => model.run({ kind: 'caption', photo, guide, force: true }, signal);
  const long = caption('ж'.repeat(1000), controller.signal);
  // Suggestions have their own turn, so these come between two of the caption's steps.
  for (let turn = 0; turn < 3; turn++) await model.run({ kind: 'suggest', photo }, never);
  controller.abort();
  await expect(long).rejects.toThrow(/abort/);

  model.stop();
  await expect(caption('cross', never)).rejects.toThrow(/"shapes" stopped/);
  expect((await caption('cross', never)).caption).toContain('cross');
});

test('a demo with no model that loads says why, and ends', async () => {
  const { status, stderr } = await cli('demo', '--port', '0', '--model', join(temporaryFolder(), 'nothing'));
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: .*nothing[^\n]*\n$/)]);
});
