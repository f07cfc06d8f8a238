/** Our logits and greedy captions against those of `transformers`: `node dist/tools/pretrained/parity.js PHOTO...`. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sharp from 'sharp';
import { batches, bestCaptions, decodePhoto, loadModel, tf, withCaptions } from '../../src';
import { Examples } from '../../src/core';
import { UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import { tidyValues } from '../../src/tensor/tidy';
import { openPhotoReader } from '../../src/vision/extraction';
import { BASES, openBase } from '../../src/vision/smolvlm';
import { PYTORCH } from '../bench/case';
import { virtualEnvironment } from '../python';
import { runScript } from '../script';

const [GUIDE, QUESTION] = ['colours', 'Describe this photo in one short sentence that has the word "colours".'];
const [LONGEST, TOLERANCE] = [24, 1e-3];

runScript(async () => {
  const photos = process.argv.slice(2);
  if (photos.length === 0) throw new UserError('Usage: node dist/tools/pretrained/parity.js PHOTO...');
  const folder = mkdtempSync(join(tmpdir(), 'guided-captioning-parity-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const model = await loadModel('prompted');
  const [{ base }, { images }] = [model.adapter, model];
  const side = (await openBase(BASES[base])).vision_config.image_size;
  for (const [index, photo] of photos.entries()) {
    const { data } = await decodePhoto(readFileSync(photo), { width: side, height: side }, 'lanczos3');
    await sharp(data, { raw: { width: side, height: side, channels: 3 } }).toFile(join(folder, `${index}.png`));
  }
  const settings = { ...BASES[base], folder, photos: photos.length, question: QUESTION, side, longest: LONGEST };
  const script = packagePath('tools', 'pretrained', 'reference.py');
  execFileSync(virtualEnvironment('bench', PYTORCH).python, [script, JSON.stringify(settings)], { stdio: 'inherit' });

  const reader = await openPhotoReader([base]);
  for (const [index, image] of photos.entries()) {
    const features = await reader.features(readFileSync(image), [base]);
    const one = new Examples(1, () => ({ image, guide: GUIDE, caption: '' }), {
      inputs: images,
      read: (_, feature, into) => into.set(features[feature]),
    });
    const theirs = JSON.parse(readFileSync(join(folder, `${index}.json`), 'utf8')) as number[];
    const expected = new Float32Array(Uint8Array.from(readFileSync(join(folder, `${index}.logits`))).buffer);
    const [[{ subtokens, text }]] = await bestCaptions(model, one, { width: 1, maxLength: LONGEST });
    const largest = tidyValues(() => {
      const batch = batches(model, one, { batchSize: 1 }).next().value;
      const logits = model.logits(withCaptions(model, batch, [{ example: 0, subtokens: theirs }]));
      return tf.max(tf.abs(tf.sub(tf.slice(tf.reshape(logits, [-1]), 0, expected.length), expected))).dataSync()[0];
    });
    const isSame = `${subtokens}` === `${theirs.filter((id) => id !== model.tokenizer.end)}`;
    console.log(
      `${image}: logits differ by ${largest.toExponential(1)}; ${isSame ? 'same' : 'ANOTHER'} caption: ${text}`,
    );
    if (!isSame || !(largest <= TOLERANCE)) process.exitCode = 1;
  }
});
