import { expect, test } from 'vitest';
import { UNLIKELY } from '../../../src/captioning/guide-check';
import { findHubFile } from '../../../src/io/hub';
import { packagePath } from '../../../src/io/paths';
import { SIGLIP_IMAGE_WEIGHTS } from '../../../src/vision/siglip-image';
import { SIGLIP_TEXT_WEIGHTS } from '../../../src/vision/siglip-text';
import { cli } from '../cli.fixture';

test('caption --check-guide gives each guide a probability, and warns of the absent one', async ({ skip }) => {
  if (![SIGLIP_IMAGE_WEIGHTS, SIGLIP_TEXT_WEIGHTS].every(findHubFile)) skip('SigLIP is not on this machine');
  const guides = ['coffee cup', 'tall giraffe', ''].flatMap((guide) => ['--guide', guide]);
  const photo = packagePath('data', 'photos', 'coffee.jpg');
  const { status, stdout, stderr } = await cli('caption', photo, ...guides, '--check-guide', '--json');
  const [cup, giraffe, none] = JSON.parse(stdout).map(({ present }) => present);
  expect([status, cup > 0.8, giraffe < UNLIKELY, none]).toEqual([0, true, true, null]);
  expect(stderr.match(/".*" is probably not/g)).toEqual(['"tall giraffe" is probably not']);
});
