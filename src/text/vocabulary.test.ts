import fc from 'fast-check';
import { expect, test } from 'vitest';
import { learnVocabulary, modelText } from './vocabulary';

const texts = ['a dog runs', 'a dog sleeps', 'the dog runs'];
const vocabulary = learnVocabulary(texts, 4000);

test('any text round-trips, unseen words and accents included', () => {
  const roundTrips = (text) => vocabulary.decode(vocabulary.encode(text)) === text;
  expect(['crème brûlée', '柴犬', 'ноутбук 💻', '', ' two  spaces '].filter((text) => !roundTrips(text))).toEqual([]);
  fc.assert(fc.property(fc.fullUnicodeString(), roundTrips), { seed: 1 });
});

test('a frequent word is one subtoken, the same in a guide as in a caption', () => {
  const [dog, ...rest] = vocabulary.encode('dog');
  expect(rest).toEqual([]);
  expect(vocabulary.encode('a dog runs')).toContain(dog);
});

test('the vocabulary stops at its size, and earlier on a small corpus', () => {
  expect(learnVocabulary(texts, 262).size).toBe(262);
  expect(vocabulary.size).toBeLessThan(300);
});

test('case, spacing and the final full stop are nothing to the model', () => {
  expect(modelText("  A man 's  DOG ,\nrunning . ")).toBe("a man's dog, running");
  expect(modelText('cafe\u0301')).toBe('café');
});
