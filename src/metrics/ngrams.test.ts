import fc from 'fast-check';
import { expect, it } from 'vitest';
import { NgramIndex } from './ngrams';

it('gives two n-grams one id exactly when they are equal, as the table grows', () => {
  const sentence = fc.array(fc.nat(30).map(String), { maxLength: 12 });
  fc.assert(
    fc.property(fc.array(sentence, { maxLength: 200, size: 'max' }), (sentences) => {
      const index = new NgramIndex();
      const pairs = sentences.flatMap((words) =>
        index
          .encode(words)
          .flatMap((ids, order) => ids.map((id, at) => [id, words.slice(at, at + order + 1).join(' ')])),
      );
      const distinct = (values: unknown[]): number => new Set(values).size;
      expect(distinct(pairs.map(([id]) => id))).toBe(index.size);
      expect(distinct(pairs.map(([, text]) => text))).toBe(index.size);
      expect(distinct(pairs.map(String))).toBe(index.size);
    }),
    { seed: 4, numRuns: 30 },
  );
});
