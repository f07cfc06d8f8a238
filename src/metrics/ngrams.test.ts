import fc from 'fast-check';
import { expect, it } from 'vitest';
import { countNgrams } from './ngrams';

it('counts as joining the words into strings does, with one id for each n-gram of the corpus', () => {
  const sentences = fc.array(fc.array(fc.constantFrom('a', 'b', 'c'), { maxLength: 9 }));
  const agrees = fc.property(sentences, (corpus) => {
    countNgrams(corpus).forEach(({ size, starts, ids, counts, totals }, order) => {
      const idOf = new Map<string, number>();
      corpus.forEach((words, sentence) => {
        const ngrams = words.slice(order).map((_, start) => words.slice(start, start + order + 1).join());
        const distinct = [...new Set(ngrams)];
        expect([totals[sentence], starts[sentence + 1] - starts[sentence]]).toEqual([ngrams.length, distinct.length]);
        distinct.forEach((ngram, index) => {
          const entry = starts[sentence] + index;
          if (!idOf.has(ngram)) idOf.set(ngram, ids[entry]);
          expect([ids[entry], counts[entry]]).toEqual([idOf.get(ngram), ngrams.filter((it) => it === ngram).length]);
        });
      });
      expect([...idOf.values()].sort((a, b) => a - b)).toEqual([...Array(size).keys()]);
    });
  });
  fc.assert(agrees, { seed: 1 });
});

it('splits a token that a no-break space joins', () => {
  expect(countNgrams([['3\u00a01/2', 'cups'], ['3']])[0]).toMatchObject({ size: 3, totals: Int32Array.of(3, 1) });
});
