import { expect, test } from 'vitest';
import { loadCaptioner, samplePhotos } from '../../src';
import { UNLIKELY } from '../../src/captioning/guide-check';
import { findHubFile } from '../../src/io/hub';
import { SIGLIP_IMAGE_WEIGHTS } from '../../src/vision/siglip-image';
import { SIGLIP_TEXT_WEIGHTS } from '../../src/vision/siglip-text';
import { BASES, filesOf } from '../../src/vision/smolvlm';
import { SAMPLE_GUIDES } from './sample-guides';

/** Each was read beside its photo, and is true of it. Model-labelled. */
const READ = {
  shipped: [
    'a woman standing in front of a rocket',
    'astronaut poses for a picture',
    'a woman smiles for the camera',
    'a close up of a cat looking at the camera',
    'a close up of a cat with its green eyes',
    'a close up of a tabby cat',
    'an espresso sitting on a wooden table',
    'a cup of coffee on a wooden table',
    'a red and white cup of coffee on a plate',
    'a man in a black coat is standing in front of a camera',
    'a man standing in front of a camera',
    'a man standing in front of a video camera',
  ],
  pretrained: [
    'a woman in an orange space suit standing next to a rocket',
    'a woman in an orange astronaut suit is posing for a picture',
    'a woman in an orange space suit smiles at the camera',
    "a close up of a cat's face",
    'a close up of a cat with green eyes',
    "a close up of a tabby cat's face",
    'a cup of espresso sitting on a saucer',
    'a cup of coffee on a saucer on a wooden table',
    'a cup of coffee on a plate with a spoon',
    'a man wearing a coat and standing in front of a camera',
    'a man standing in front of a camera on a tripod',
    'a man standing in front of a video camera',
  ],
};

test.for(Object.keys(READ))("%s gives the samples' guides the captions that were read", async (name, { skip }) => {
  if (![SIGLIP_IMAGE_WEIGHTS, SIGLIP_TEXT_WEIGHTS, ...filesOf(BASES['smolvlm-256m'])].every(findHubFile))
    skip('SigLIP and SmolVLM are not on this machine');
  const [captioner, captions] = [await loadCaptioner(name), []];
  for (const [sample, guides] of Object.entries(SAMPLE_GUIDES)) {
    const { photo } = samplePhotos()[sample];
    captions.push(...(await captioner.caption(photo, guides)).map(({ caption }) => caption));
    if (name === 'shipped') expect(Math.min(...(await captioner.checkGuides(photo, guides)))).toBeGreaterThan(UNLIKELY);
  }
  captioner.dispose();
  expect(captions).toEqual(READ[name]);
});
