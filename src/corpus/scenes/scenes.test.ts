import { expect, test } from 'vitest';
import type { Corpus, Example } from '../types';
import { scenes } from '.';
import { SHAPES } from './drawing';

async function all(corpus: Corpus): Promise<Example[]> {
  const examples = [];
  for await (const example of corpus.examples()) examples.push(example);
  return examples;
}
const wordsOf = (examples: Example[]) => new Set(examples.flatMap(({ caption }) => caption.split(' ')));

test('every caption names its guide before any other shape', async () => {
  const anyShape = new RegExp(`\\b(${Object.keys(SHAPES).join('|')})\\b`);
  for (const part of ['sentences', 'phrases', 'unseen'] as const) {
    const corpus = scenes(part, { size: 'smoke' });
    const examples = await all(corpus);
    expect(examples.map(({ caption }) => anyShape.exec(caption)?.[0])).toEqual(examples.map(({ guide }) => guide));
    expect(corpus.report().read).toBe(examples.length);
  }
});

test('sentences and phrases share their pictures and splits, and no picture is in two splits', async () => {
  const [sentences, phrases] = [scenes('sentences'), scenes('phrases')];
  const places = async (corpus: Corpus) => new Set((await all(corpus)).map(({ image, split }) => `${image} ${split}`));
  expect((await places(sentences)).size).toBe(1500);
  expect(await places(phrases)).toEqual(await places(sentences));
  expect(await phrases.photo('scene-0-0007.png')).toEqual(await sentences.photo('scene-0-0007.png'));
});

test('the unseen part is all test, with new shapes, colours and words', async () => {
  const unseen = await all(scenes('unseen'));
  const known = wordsOf([...(await all(scenes('sentences'))), ...(await all(scenes('phrases')))]);
  expect(new Set(unseen.map(({ split }) => split))).toEqual(new Set(['test']));
  expect([...wordsOf(unseen)].filter((word) => !known.has(word))).toEqual(
    expect.arrayContaining(['heart', 'pink', 'floats']),
  );
});

test('a seed gives the same examples each time, and another seed other pictures under other names', async () => {
  const [first, again, other] = await Promise.all(
    [1, 1, 2].map((seed) => all(scenes('sentences', { size: 'smoke', seed }))),
  );
  expect(again).toEqual(first);
  expect(other[0].image).not.toBe(first[0].image);
  expect(other.map(({ guide }) => guide)).not.toEqual(first.map(({ guide }) => guide));
});

test('one pattern makes every sentence alike', async () => {
  for (const { caption } of await all(scenes('sentences', { size: 'smoke', patterns: 1 })))
    expect(caption).toMatch(/ sits /);
});

test('a wrong pattern count or picture is refused by name', async () => {
  expect(() => scenes('phrases', { patterns: 9 })).toThrow(/"patterns" is 9.*1 to 3/);
  await expect(scenes('unseen').photo('dog.jpg')).rejects.toThrow(/no picture "dog.jpg"/);
});
