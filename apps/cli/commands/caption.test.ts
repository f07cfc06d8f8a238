import { cpSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../../src/corpus/miniatures.fixture';
import { scenes } from '../../../src/corpus/scenes';
import { findHubFile } from '../../../src/io/hub';
import { packagePath } from '../../../src/io/paths';
import { temporaryCache } from '../../../src/study/study.fixture';
import { SIGLIP_IMAGE_WEIGHTS } from '../../../src/vision/siglip-image';
import { cli, cliJson } from '../cli.fixture';

/** A spreadsheet beside its pictures. */
async function ownCorpus() {
  const [corpus, files, rows] = [scenes('phrases', { size: 'smoke' }), {}, ['image,guide,caption']];
  for await (const { image, guide, caption } of corpus.examples()) {
    files[image] ??= await corpus.photo(image);
    rows.push([image, guide, caption].join());
  }
  return temporaryFolder({ ...files, 'captions.csv': rows.join('\n'), 'notes.png': 'no picture' });
}

test('a model is trained, captions by every kind of decoding, and trains on from a table', async () => {
  temporaryCache();
  const folder = await ownCorpus();
  const [model, tuned, photo, broken] = ['model', 'tuned', 'scene-0-0009.png', 'notes.png'].map((name) =>
    join(folder, name),
  );
  cpSync(packagePath('tools', 'release-1', 'model'), model, { recursive: true });
  const caption = (...args) => cliJson('caption', '--model', model, ...args);

  const guides = ['star', '  STAR ', '', 'red hexagon', '犬', 'собака'];
  const [plain, shouted, none, , ...scripts] = await caption(photo, ...guides.flatMap((guide) => ['--guide', guide]));
  expect([plain.image, shouted.guide, shouted.caption]).toEqual([photo, '  STAR ', plain.caption]);
  expect(none.caption).not.toBe('');
  for (const { guide, caption } of scripts)
    expect([caption.includes(guide), caption.includes('\uFFFD')]).toEqual([true, false]);
  const [forced] = await caption(
    photo,
    '--guide',
    'Red  Hexagon',
    '--force-guide',
    '--block-repeats',
    '2',
    '--sample',
    '3',
  );
  expect(forced.caption).toMatch(/(^| )red hexagon($|[ ,])/);
  expect((await caption(photo, '--suggest')).map(({ guide }) => guide)).toEqual(expect.arrayContaining(['', 'triangle', 'purple']));

  writeFileSync(
    join(folder, 'pairs.csv'),
    'Guide;Image\nstar;scene-0-0001.png\nstar;notes.png\ncircle;scene-0-0002.png\nsquare;scene-0-0001.png\n',
  );
  const { status, stdout, stderr } = await cli(
    'caption',
    '--model',
    model,
    '--pairs',
    join(folder, 'pairs.csv'),
    '--json',
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining(`${broken}: not a readable photo`)]);
  expect(JSON.parse(stdout).map(({ guide }) => guide)).toEqual(['star', 'circle', 'square']);

  const table = join(folder, 'captions.csv');
  await cliJson(
    'train',
    table,
    '--from',
    model,
    '--out',
    tuned,
    '--steps',
    '60',
    '--rate',
    '0.005',
    '--batch-size',
    '16',
  );
  const [after] = await cliJson('caption', photo, '--guide', 'star', '--model', tuned);
  expect(after.caption.split(' ').length).toBeLessThan(plain.caption.split(' ').length);
  expect((await cli('train', table, '--out', tuned)).stderr).toMatch(/already holds a model/);
  expect((await cli('train', table, '--from', model, '--variant', 'T', '--out', join(folder, 'other'))).stderr).toMatch(
    /cannot make it T\./,
  );

  const weights = join(tuned, 'model.safetensors');
  truncateSync(weights, readFileSync(weights).length - 100);
  expect(await cli('caption', photo, '--model', tuned)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: .*tuned.model.safetensors.*\n$/),
  });
});

test('the shipped model follows its guides, also on a photo of 48 megapixels', async ({ skip }) => {
  if (!findHubFile(SIGLIP_IMAGE_WEIGHTS)) skip('SigLIP is not on this machine');
  const large = join(temporaryFolder(), 'phone.jpg');
  await sharp(packagePath('data', 'photos', 'coffee.jpg'))
    .resize(8000, 6000, { kernel: 'nearest' })
    .toFile(large);
  const captions = await cliJson('caption', large, '--guide', 'cup', '--guide', 'spoon', '--guide', '');
  expect(captions.map(({ caption }) => caption)).toEqual(
    [/\bcup\b/, /\bspoon\b/, /coffee|cup/].map((pattern) => expect.stringMatching(pattern)),
  );
});
