import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { spice } from './index';
import { parseScene } from './parser';
import { countTuples, fScore, type Tuple } from './scorer';

/** From "dog; dog|brown; dog|sofa|on". */
function tuples(text: string): Tuple[] {
  return text.split('; ').map((tuple) => tuple.split('|') as Tuple);
}

describe('the scorer', () => {
  it.each([
    ['implies the objects of a tuple', 'dog|sofa|on', 'dog|brown', [1, 3, 2]],
    ['matches synonyms in every place', 'car|big; car|sofa|on', 'automobile|large; automobile|couch|on', [4, 4, 4]],
    ['merges synonyms and repeats', 'sofa', 'sofa|big; couch|large; couch; sofa|red', [1, 1, 3]],
    ['keeps the direction of a relation', 'hen|fox|chase', 'fox|hen|chase', [2, 3, 3]],
    ['keeps an attribute with its object', 'hen|red; fox', 'fox|red; hen', [2, 3, 3]],
    ['matches words that WordNet lacks', 'zorb', 'zorb; blick', [1, 1, 2]],
  ])('%s', (_, caption, references, expected) => {
    expect(Object.values(countTuples(tuples(caption), tuples(references)))).toEqual(expected);
  });

  it('takes the harmonic mean of precision and recall', () => {
    expect(fScore({ matched: 2, caption: 4, reference: 16 })).toBeCloseTo(0.2, 12);
  });

  it('stays between 0 and 1, and gives 1 to the same graph', () => {
    const lemma = fc.constantFrom('sofa', 'couch', 'lounge', 'child', 'kid', 'goat', 'big', 'large', 'on');
    const graph = fc.array(fc.array(lemma, { minLength: 1, maxLength: 3 }) as fc.Arbitrary<Tuple>, { minLength: 1 });
    const property = fc.property(graph, graph, (first, second) => {
      const score = fScore(countTuples(first, second));
      return score >= 0 && score <= 1 && fScore(countTuples(first, first)) === 1;
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('the parser', () => {
  it.each([
    ['two brown goats in a stone barn', 'goat; goat|two; goat|brown; barn; barn|stone; goat|barn|in'],
    ['a red and yellow kite', 'kite; kite|red; kite|yellow'],
    ['a woman is carrying a ladder and a bucket', 'woman; ladder; bucket; woman|ladder|carry; woman|bucket|carry'],
    ['a fox and a hen are sleeping', 'fox; hen; fox|sleep; hen|sleep'],
    ['a goose standing on top of a shed', 'goose; shed; top; goose|shed|stand on top of'],
    ['a flock of geese crossing a road', 'flock; goose; road; flock|goose|of; goose|road|cross'],
    ['a pair of owls', 'owl; pair; owl|a'],
    ["the farmer 's tractor is green", 'farmer; tractor; farmer|tractor|have; tractor|green'],
    ['a boy ties his shoes', 'boy; shoe; boy|shoe|tie; boy|shoe|have'],
    ['a shelf with jars on it', 'shelf; jar; shelf|jar|with; jar|shelf|on'],
    ['a jar with a lid that is blue', 'jar; lid; jar|lid|with; lid|blue'],
    ['a well-lit hall -lrb- -rrb-', 'hall; hall|well-lit'],
    ['a pigeon near a traffic light', 'pigeon; light; light|traffic; pigeon|light|near'],
    ['a girl smiles while reading a letter', 'girl; letter; girl|smile; girl|letter|read'],
  ])('reads "%s"', (caption, expected) => {
    expect(parseScene(caption.split(' ')).sort()).toEqual(tuples(expected).sort());
  });

  it('gives well-formed tuples for any tokens', () => {
    const words = "a the his of and that is 's while it to on top in front dogs red riding two very - constructor 犬";
    const token = fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...words.split(' ')) }, fc.fullUnicodeString());
    const property = fc.property(fc.array(token, { maxLength: 14 }), (tokens) =>
      parseScene(tokens).every((tuple) => tuple.length <= 3 && tuple.every((lemma) => lemma.length > 0)),
    );
    fc.assert(property, { seed: 2, numRuns: 500 });
  });
});

describe('SPICE', async () => {
  const metric = await spice();
  const score = (caption: string, ...references: string[]): number => {
    const [tokens, ...others] = [caption, ...references].map((text) => text.split(' ').filter(Boolean));
    return metric.aggregate(metric.statistics([{ id: '1', image: '1', caption: tokens, references: others }])[0], 1)
      .SPICE;
  };

  it('scores against the union of the references', () => {
    expect(score('a brown goat in a barn', 'a brown goat', 'a goat in a barn')).toBe(1);
    expect(score('a goat', 'a brown goat', 'a goat in a barn')).toBeCloseTo(0.4, 12);
  });

  it('gives 0 where either side has no tuple', () => {
    expect([score('', 'a goat'), score('of the', 'a goat'), score('a goat', ''), score('', '')]).toEqual([0, 0, 0, 0]);
  });

  it('is signed as our parser', () => {
    expect(metric.signature).toContain('own-parser');
  });
});
