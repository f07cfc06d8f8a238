import { expect, test } from 'vitest';
import { findHubFile } from '../io/hub';
import { packagePath } from '../io/paths';
import { SIGLIP_IMAGE_WEIGHTS } from '../vision/siglip-image';
import { loadCaptioner } from './captioner';
import { stutters, withArticles, withoutStutter } from './slips';

test('a stutter is a whole word twice in a row, and the second search cannot begin one', () => {
  expect(['a patio patio', 'the theater', 'a dog and a dog', ''].map(stutters)).toEqual([true, false, false, false]);
  const next = new Float32Array(4);
  withoutStutter({ pieces: [' a', ' pat', 'io', ' on'] })(next, { subtokens: [0, 1, 2] });
  expect([...next]).toEqual([0, -Infinity, 0, 0]);
});

test.each([
  ['a engine near a old sofa', 'engine', 'an engine near an old sofa'],
  ['a uniform on a one way street', 'uniform', 'a uniform on a one way street'],
  ['a pizza on a european table', '', 'a pizza on a european table'],
  ['the letter a on a wall', 'Letter A', 'the letter a on a wall'],
])('the articles of "%s"', (caption, guide, mended) => expect(withArticles(caption, guide)).toBe(mended));

test('the shipped model neither stutters nor says "a american", unless its guide does', async ({ skip }) => {
  if (!findHubFile(SIGLIP_IMAGE_WEIGHTS)) skip('SigLIP is not on this machine');
  const [captioner, photo] = [await loadCaptioner(), packagePath('data', 'photos', 'astronaut.jpg')];
  const [american, island] = await captioner.caption(photo, ['american', 'bora bora'], { forceGuide: true });
  expect(american.caption).toMatch(/(?<!american|\ba) american flags$/);
  expect(island.caption).toContain('bora bora');
  const [{ caption }] = await captioner.caption(photo, ['american flag']);
  expect(caption).toContain('an american flag');
  const { words } = await captioner.inspect(photo, 'american flag');
  expect(words.map(({ word }) => word).join(' ')).toBe(caption);
  captioner.dispose();
});
