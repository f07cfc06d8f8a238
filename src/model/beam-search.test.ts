import { expect, test } from 'vitest';
import { seeded } from '../io/random';
import { beamSearch, DEFAULT_SEARCH } from './beam-search';

const [END, SIZE] = [0, 4];

function distribution(example, subtokens) {
  const random = seeded(example, ...subtokens);
  const weights = Array.from({ length: SIZE }, () => random() ** 3 + 1e-3);
  return weights.map((weight) => Math.fround(Math.log(weight / weights.reduce((a, b) => a + b))));
}

const step = (beams) => Float32Array.from(beams.flatMap(({ example, subtokens }) => distribution(example, subtokens)));

function exhaustive(example, { maxLength, minLength, lengthPenalty }, subtokens = [], logProbability = 0) {
  const next = distribution(example, subtokens);
  const ended = {
    subtokens,
    score: (logProbability + next[END]) / (subtokens.length + 1) ** lengthPenalty,
    finished: true,
  };
  const longer = (subtokens.length < maxLength ? [1, 2, 3] : []).flatMap((id) =>
    exhaustive(example, { maxLength, minLength, lengthPenalty }, [...subtokens, id], logProbability + next[id]),
  );
  return [...(subtokens.length < minLength ? [] : [ended]), ...longer].sort((a, b) => b.score - a.score);
}

test.each([0, 0.7, 1.5])('a wide beam equals exhaustive search, with a length penalty of %d', (lengthPenalty) => {
  const settings = { width: SIZE ** 5, lengthPenalty, minLength: 1, maxLength: 4 };
  beamSearch(step, 8, END, settings).forEach((found, example) => expect(found).toEqual(exhaustive(example, settings)));
});

test('a beam of one is greedy search', () => {
  beamSearch(step, 20, END, { width: 1, lengthPenalty: 0, minLength: 0, maxLength: 200 }).forEach(
    ([{ subtokens }], example) => {
      [...subtokens, END].forEach((id, count) => {
        const next = distribution(example, subtokens.slice(0, count));
        expect(id).toBe(next.indexOf(Math.max(...next)));
      });
    },
  );
});

test('if no beam ends, the best unfinished one comes back, flagged', () => {
  const endless = (beams) => Float32Array.from(beams.flatMap(() => [-Infinity, -2, -0.5, -1.5]));
  const [found] = beamSearch(endless, 1, END, { ...DEFAULT_SEARCH, lengthPenalty: 0, maxLength: 3 });
  expect(found).toEqual([{ subtokens: [2, 2, 2], score: -1.5, finished: false }]);
});
