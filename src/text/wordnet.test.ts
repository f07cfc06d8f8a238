import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../io/paths';
import { stem } from './stem';
import { areSynonyms, baseForms, synsets, timesUsedAs } from './wordnet';

describe('WordNet', () => {
  it('finds any line of its table, the first and the last included', () => {
    const table = gunzipSync(readFileSync(packagePath('data', 'wordnet', 'words.tsv.gz'))).toString();
    const lines = table.slice(0, -1).split('\n');
    const isFound = (index: number) => {
      const [word, listed] = lines[index].split('\t');
      return synsets(word).join(' ') === listed;
    };
    fc.assert(fc.property(fc.nat(lines.length - 1), isFound), { seed: 1, examples: [[0], [lines.length - 1]] });
  });

  it.each(['', '\t', '\n', '!', 'zzzzzz', 'constructor_', '犬'])('has no synset for %j', (word) => {
    expect(synsets(word)).toEqual([]);
  });

  it.each([
    ['geese', ['goose']],
    ['leaves', ['leaf', 'leave']],
    ['benches', ['bench']],
    ['boss', ['boss']],
    ['hot dogs', ['hot dog']],
  ])('takes the noun %s back to %j', (word, bases) => {
    expect(baseForms(word, 'noun')).toEqual(bases);
  });

  it.each([
    ['couches', 'sofa', true],
    ['kids', 'children', true],
    ['ran', 'running', true],
    ['dog', 'cat', false],
    ['the', 'the', false],
  ])('synonyms %s and %s: %s', (first, second, expected) => {
    expect([areSynonyms(first, second), areSynonyms(second, first)]).toEqual([expected, expected]);
  });

  it('knows which word class is the usual one', () => {
    expect(timesUsedAs('dog', 'noun')).toBe(42);
    expect(timesUsedAs('sit', 'verb')).toBeGreaterThan(timesUsedAs('sit', 'noun'));
  });
});

it('stems as Porter2 does', () => {
  expect(['running', 'ponies', 'skies', 'generously'].map(stem)).toEqual(['run', 'poni', 'sky', 'generous']);
});
