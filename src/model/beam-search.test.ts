import { expect, test } from 'vitest';
import { seeded } from '../io/random';
import { beamSearch, DEFAULT_SEARCH } from './beam-search';
import { phraseConstraint, sampling, withoutRepeats } from './search-rules';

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

// Subtoken 3 goes on with a word; the others start one.
const holding = (phrase) => phraseConstraint(phrase, (id) => id !== 3);
function holds(subtokens, phrase) {
  const start = subtokens.join('').indexOf(phrase.join(''));
  return start >= 0 && subtokens[start + phrase.length] !== 3;
}

test.each([[[2]], [[1, 3]], [[1, 1, 2]]])(
  'a wide constrained beam equals exhaustive search among captions that hold %j',
  (phrase) => {
    const settings = { width: SIZE ** 5, lengthPenalty: 0.7, minLength: 1, maxLength: 4 };
    const constraints = Array(4).fill(holding(phrase));
    beamSearch(step, 4, END, settings, { constraints }).forEach((found, example) =>
      expect(found).toEqual(exhaustive(example, settings).filter(({ subtokens }) => holds(subtokens, phrase))),
    );
  },
);

test.each([
  ['alone', []],
  ['with repeats blocked', [withoutRepeats(1)]],
  ['with sampling', [sampling(1, 1)]],
])('a narrow beam holds its phrase, %s, even one that the model shuns and with no room to spare', (_, filters) => {
  const phrase = [2, 2, 3, 2];
  const shunning = (beams) => step(beams).map((value, index) => (index % SIZE === 2 ? value - 30 : value));
  for (const maxLength of [4, 9]) {
    const rules = { constraints: Array(30).fill(holding(phrase)), filters };
    for (const [best] of beamSearch(shunning, 30, END, { ...DEFAULT_SEARCH, width: 1, maxLength }, rules))
      expect(holds(best.subtokens, phrase)).toBe(true);
  }
});

test('blocking repeats equals exhaustive search among captions with no pair twice', () => {
  const settings = { width: SIZE ** 6, lengthPenalty: 0.7, minLength: 1, maxLength: 5 };
  const [found] = beamSearch(step, 1, END, settings, { filters: [withoutRepeats(2)] });
  const noPairTwice = ({ subtokens }) =>
    new Set(subtokens.slice(1).map((id, at) => [subtokens[at], id].join())).size === subtokens.length - 1;
  expect(found).toEqual(exhaustive(0, settings).filter(noPairTwice));
});

test("samples follow the model's probabilities, and a seed repeats its sample", () => {
  const shares = [0.1, 0.5, 0.3, 0.1];
  const fixed = (beams) => Float32Array.from(beams.flatMap(() => shares.map(Math.log)));
  const draw = (seed) =>
    beamSearch(fixed, 1, END, { ...DEFAULT_SEARCH, minLength: 0 }, { filters: [sampling(seed, 1)] })[0][0].subtokens;
  const firsts = Array.from({ length: 1000 }, (_, seed) => draw(seed)[0] ?? END);
  shares.forEach((share, id) => expect(firsts.filter((first) => first === id).length / 1000).toBeCloseTo(share, 1));
  expect(draw(7)).toEqual(draw(7));
});
