import { expect, test, vi } from 'vitest';
import { toy } from '../core/toy.fixture';
import { tunedSearch } from './search';

const tokenizer = { encode: (text) => (text ? text.split(' ') : []) };
const found = (text, score, finished = true) => ({ text, score, finished, subtokens: [] });
const FREE = {
  dog: [found('a dog', -1), found('the dog', -2)],
  hat: [found('a man and a man', -5), found('a man in a hat and a man', -6)],
  moon: [found('a man', -1), found('the man', -3)],
  sock: [found('a man and a man and', -1, false)],
  '': [found('a man', -1)],
  [`${'very '.repeat(20)}long`]: [found('a man', -1)],
};
const FORCED = {
  hat: [found('a man in a hat', -2), found('a man in a hat and a man', -6)],
  moon: [found('a man on the moon', -2), found('the moon', -9)],
  sock: [found('a man in a sock', -4)],
};
const split = toy.with(Object.keys(FREE).map((guide) => ({ ...toy.at(0), guide })));
const usual = () =>
  vi.fn(async (examples, { forceGuide }) => Array.from(examples, ({ guide }) => (forceGuide ? FORCED : FREE)[guide]));

test('a caption without its guide gives way to a forced one only if the model likes that better', async () => {
  const captions = await tunedSearch(tokenizer, usual())(split, {});
  expect(captions.map((each) => each.map(({ text }) => text))).toEqual([
    ['a dog', 'the dog'],
    ['a man in a hat', 'a man and a man'],
    ['a man', 'a man on the moon'],
    ['a man in a sock'],
    ['a man'],
    ['a man'],
  ]);
});

test('a greedy or a drawn caption is left as it is', async () => {
  for (const options of [{ width: 1 }, { sample: { seed: 1 } }]) {
    const search = usual();
    expect(await tunedSearch(tokenizer, search)(split, options)).toEqual(Object.values(FREE));
    expect(search.mock.calls).toEqual([[split, options]]);
  }
});

test('both searches block loops, unless the caller sets another limit', async () => {
  const search = usual();
  for (const options of [{}, { noRepeat: 9 }]) await tunedSearch(tokenizer, search)(split, options);
  expect(search.mock.calls.map(([, { noRepeat }]) => noRepeat)).toEqual([4, 4, 9, 9]);
});
