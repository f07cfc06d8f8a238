import { expect, test } from 'vitest';
import { seeded } from '../io/random';
import { tag } from '../text/tags';
import { addGuideSource, guideSource, mentions, tertileGuides } from './guides';

const guides = (source: string, caption: string): string[] => guideSource(source).candidates({ image: 'a', caption });

test.each([
  ['A black Dog chases a ball across the wide lawn of a house .', 'dog'],
  ['a group of soccer players', 'soccer players'],
  ['a black and white photo of a small group of very old sailors', 'sailors'],
  ['a close up of a flower', 'flower'],
  ['in front of a shop', 'shop'],
  ['a couple on a bench', 'couple'],
  ['a picture of it', 'picture'],
  ['a homeless man standing in a doorway', 'man'],
  ['a girl reading by the river', 'girl'],
  ['a brick building on a hill', 'brick building'],
  ['a tan dog', 'dog'],
  ['a tan and white dog', 'dog'],
  ['a middle aged man', 'man'],
  ['an orange and a banana', 'orange'],
  ['a smiling young girl', 'girl'],
  ['two smiling women', 'women'],
  ['a swimming pool', 'swimming pool'],
  ['a red t-shirt', 't-shirt'],
  ['a flip', 'flip'],
  ['a  cafe\u0301\nat night', 'café'],
  ['very blue', undefined],
  ['', undefined],
])('the entity guide of %j is %j', (caption, guide) => {
  expect(guides('entity', caption)).toEqual(guide ? [guide] : []);
});

test('salient looks past a frame too, but takes the tagger at its word', () => {
  expect(guides('salient', 'a group of soccer players')).toEqual(['soccer players']);
  expect(guides('salient', 'a homeless man standing in a doorway')).toEqual(['man standing']);
  expect(guides('nouns', 'a photo of a dog near a tennis ball')).toEqual(['dog', 'tennis ball']);
});

test('a verb that the tagger takes for a noun is mended, with its lemma', () => {
  expect(tag('A girl in a helmet rides a horse')[5]).toEqual({ word: 'rides', pos: 'VERB', lemma: 'ride' });
});

test('any gives each run of nouns and each action once', () => {
  expect(guides('any', 'A dog is catching a tennis ball near a dog')).toEqual(['dog', 'tennis ball', 'catching']);
});

test.each([
  ['Two Dogs play.', 'dog', true],
  ['three men', 'man', true],
  ['a hot-dog stand', 'Hot dog', true],
  ['a woman', 'man', false],
  ['a carpet', 'car', false],
  ['a hot day for a dog', 'hot dog', false],
  ['a dog', '?', false],
])('the text-match filter on %j and %j gives %s', (caption, guide, expected) => {
  expect(mentions(caption, guide)).toBe(expected);
});

test('detector and labeller each keep their own labels that the caption mentions', () => {
  const labelled = (...names: string[]) => names.map((label) => ({ label, confidence: 0.9 }));
  const example = {
    image: 'a',
    caption: 'a dog on grass',
    labels: { detector: labelled('Dog', 'dog', 'cat'), labeller: labelled('grass') },
  };
  expect(['detector', 'labeller'].map((name) => guideSource(name).candidates(example))).toEqual([['dog'], ['grass']]);
});

test('a source can be added, and an unknown one is named', () => {
  addGuideSource({ name: 'last', version: 1, candidates: ({ caption }) => [` ${caption.split(' ').at(-1)}`] });
  expect(guides('last', 'a DOG')).toEqual(['dog']);
  expect(() => guideSource('first')).toThrow(/"first".*salient, entity/);
});

test('test guides come one from each tertile above the threshold', () => {
  const labels = [...'gfedcba'].map((label, index) => ({ label, confidence: 0.3 + index / 10 }));
  const random = seeded(1);
  const draws = new Set(Array.from({ length: 200 }, () => tertileGuides(labels, 0.35, random).join('')));
  expect([...draws].sort()).toEqual(['ace', 'acf', 'ade', 'adf', 'bce', 'bcf', 'bde', 'bdf']);
  expect(tertileGuides([...labels, { label: 'A', confidence: 0.85 }], 0.75, random)).toEqual(['a', 'b']);
  expect(tertileGuides(labels, 0.95, random)).toEqual([]);
});
