import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { findHubFile } from '../../src/io/hub';
import { packagePath } from '../../src/io/paths';
import { DETR_WEIGHTS } from '../../src/vision/detr';
import { SIGLIP_IMAGE_WEIGHTS } from '../../src/vision/siglip-image';
import { browserPage, server } from '../cli/cli.fixture';

test('by keyboard alone: a photo, a suggested guide, a typed one, and where the model looked', async ({ skip }) => {
  if (![SIGLIP_IMAGE_WEIGHTS, DETR_WEIGHTS].every(findHubFile)) skip('SigLIP and DETR are not on this machine');
  const { page, picture, violations } = await browserPage(skip);
  const captionWith = (text) => page.locator('#caption', { hasText: text }).waitFor();
  await page.goto((await server(0, 'demo')).url);
  expect(await violations()).toEqual([]);
  await picture('demo-empty');

  await page.setInputFiles('#file', join(temporaryFolder({ 'notes.jpg': 'no photo' }), 'notes.jpg'));
  await page.getByRole('alert').filter({ hasText: 'not a readable photo' }).waitFor();
  await page.setInputFiles('#file', packagePath('data', 'photos', 'coffee.jpg'));
  await page.locator('#suggestions').getByRole('button', { name: 'spoon', exact: true }).press('Enter');
  await captionWith('spoon');
  await page.locator('#words').getByRole('button', { name: 'spoon' }).press('Space');
  expect(await page.textContent('#attention')).toMatch(/For “spoon”, \d+% went to the guide.*most of all to the/);
  expect(await page.locator('#regions div').count()).toBe(16);
  expect(await violations()).toEqual([]);
  await picture('demo-coffee');

  await page.locator('#force').press('Space');
  await page.fill('#guide', '<i>saucer</i>');
  await page.keyboard.press('Enter');
  await captionWith('<i>saucer</i>');
  expect(await page.locator('main i').count()).toBe(0);

  await page.evaluate(async () => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([await (await fetch('samples/cat')).blob()], 'dropped.jpg'));
    document.dispatchEvent(new DragEvent('drop', { dataTransfer }));
  });
  await captionWith(/\bcat\b/);
});
