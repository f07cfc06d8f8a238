import { expect, test } from 'vitest';
import { guideSpans, holdsGuide } from './holding';

test.each([
  ['A red Car, parked', 'red  car', true],
  ["the dog's ball", 'dog', true],
  ['un cafe\u0301 noir', 'café', true],
  ['a carpet', 'car', false],
  ['two dogs', 'dog', false],
  ['a red old car', 'red car', false],
  ['a car', '', false],
])('"%s" holds "%s": %s', (caption, guide, expected) => expect(holdsGuide(caption, guide)).toBe(expected));

test('the places of a guide do not overlap', () => {
  expect(guideSpans('ha ha ha, Ha', 'ha ha')).toEqual([
    [0, 5],
    [6, 12],
  ]);
});
