import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { bestCaptions, generate } from './generate';
import { others, toy, toyModel } from './toy.fixture';

test('a paragraph can be forced, and what is past a limit is refused', async () => {
  const model = await toyModel({ layers: 1 });
  const forced = async (guide: string) =>
    (await generate(model, toy.with([{ ...toy.at(0), guide }]), { forceGuide: true, width: 1, maxLength: 2 }))[0];
  const paragraph = Array(150).fill('the grass').join(' ');
  expect((await forced(paragraph)).caption).toContain(paragraph);
  await expect(forced('犬'.repeat(201))).rejects.toThrow('over the 600 subtokens that can be forced');
  await expect(forced('a'.repeat(2001))).rejects.toThrow('over 2000 characters');
});

test('batches that are searched side by side come back in order, and a stop leaves no tensor', async () => {
  const [model, split] = [await toyModel({ layers: 1 }), others(200)];
  const options = { width: 2, maxLength: 3 };
  const scores = async (more?) =>
    (await bestCaptions(model, split, { ...options, ...more })).map(([best]) => best.score);
  const oneAtATime = await scores({ onStep() {} });
  expect(new Set(oneAtATime).size).toBeGreaterThan(190);
  expect(await scores()).toEqual(oneAtATime.map((score) => expect.closeTo(score, 4)));
  const [stop, before] = [new AbortController(), tf.memory().numTensors];
  await expect(scores({ signal: stop.signal, onProgress: () => stop.abort() })).rejects.toThrow(/abort/i);
  expect(tf.memory().numTensors).toBe(before);
});
