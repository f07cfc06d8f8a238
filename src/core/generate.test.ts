import { expect, test } from 'vitest';
import { generate } from './generate';
import { toy, toyModel } from './toy.fixture';

test('a paragraph can be forced, and what is past a limit is refused', async () => {
  const model = await toyModel({ layers: 1 });
  const forced = async (guide: string) =>
    (await generate(model, toy.with([{ ...toy.at(0), guide }]), { forceGuide: true, width: 1, maxLength: 2 }))[0];
  const paragraph = Array(150).fill('the grass').join(' ');
  expect((await forced(paragraph)).caption).toContain(paragraph);
  await expect(forced('犬'.repeat(201))).rejects.toThrow('over the 600 subtokens that can be forced');
  await expect(forced('a'.repeat(2001))).rejects.toThrow('over 2000 characters');
});
