import { expect, test } from 'vitest';
import { seeded } from '../io/random';
import { beamSearch, DEFAULT_SEARCH } from './beam-search';
import { forcing, sampling, withoutRepeats } from './search-rules';

const [end, SIZE] = [0, 4];

function distribution(example, subtokens) {
  const random = seeded(example, ...subtokens);
  const weights = Array.from({ length: SIZE }, () => random() ** 3 + 1e-3);
  return weights.map((weight) => Math.fround(Math.log(weight / weights.reduce((a, b) => a + b))));
}

const stepOf = (next) => async (beams) => ({
  values: Float32Array.from(beams.flatMap(({ example, subtokens }) => next(example, subtokens))),
});
const step = stepOf(distribution);

/** A rule of `generate`, on examples that each have a photo of their own. */
function adjusting(rule, imageOf = String) {
  const examples = [];
  return (next, { example, subtokens }) =>
    rule(next, { example: (examples[example] ??= { image: imageOf(example) }), subtokens });
}

function exhaustive(example, { maxLength, minLength, lengthPenalty }, subtokens = [], logProbability = 0) {
  const next = distribution(example, subtokens);
  const ended = {
    subtokens,
    score: (logProbability + next[end]) / (subtokens.length + 1) ** lengthPenalty,
    finished: true,
  };
  const longer = (subtokens.length < maxLength ? [1, 2, 3] : []).flatMap((id) =>
    exhaustive(example, { maxLength, minLength, lengthPenalty }, [...subtokens, id], logProbability + next[id]),
  );
  return [...(subtokens.length < minLength ? [] : [ended]), ...longer].sort((a, b) => b.score - a.score);
}

test.each([0, 0.7, 1.5])('a wide beam equals exhaustive search, with a length penalty of %d', async (lengthPenalty) => {
  const settings = { width: SIZE ** 5, lengthPenalty, minLength: 1, maxLength: 4 };
  (await beamSearch(step, 8, settings, { end })).forEach((found, example) =>
    expect(found).toEqual(exhaustive(example, settings)),
  );
});

test('a beam of one is greedy search', async () => {
  const found = await beamSearch(step, 20, { width: 1, lengthPenalty: 0, minLength: 0, maxLength: 200 }, { end });
  found.forEach(([{ subtokens }], example) =>
    [...subtokens, end].forEach((id, count) => {
      const next = distribution(example, subtokens.slice(0, count));
      expect(id).toBe(next.indexOf(Math.max(...next)));
    }),
  );
});

test('the search stops once no open beam can beat those that ended, and not before', async () => {
  const lengths = [[], []];
  // Example 0 likes to end at once. Example 1 has poor endings from the start, and a good one after five subtokens.
  const next = (example, { length }) => {
    lengths[example].push(length);
    return example === 0 || length === 5 ? [-0.1, -3, -4, -5] : [-6, -0.1, -9, -9];
  };
  const found = await beamSearch(stepOf(next), 2, { width: 2, lengthPenalty: 0, minLength: 0, maxLength: 40 }, { end });
  expect(found.map(([best]) => best.subtokens)).toEqual([[], [1, 1, 1, 1, 1]]);
  expect(lengths.map((seen) => Math.max(...seen))).toEqual([1, expect.toSatisfy((last) => last >= 5 && last < 40)]);
});

test('if no beam ends, the best unfinished one comes back, flagged', async () => {
  const endless = stepOf(() => [-Infinity, -2, -0.5, -1.5]);
  const [found] = await beamSearch(endless, 1, { ...DEFAULT_SEARCH, lengthPenalty: 0, maxLength: 3 }, { end });
  expect(found).toEqual([{ subtokens: [2, 2, 2], score: -1.5, finished: false }]);
});

// Subtoken 3 goes on with a word; the others start one.
const holding = (phrase) => forcing({ pieces: ['', ' a', ' b', 'c'] }, phrase);
function holds(subtokens, phrase) {
  const start = subtokens.join('').indexOf(phrase.join(''));
  return start >= 0 && subtokens[start + phrase.length] !== 3;
}

test.each([[[2]], [[1, 3]], [[1, 1, 2]]])(
  'a wide constrained beam equals exhaustive search among captions that hold %j',
  async (phrase) => {
    const settings = { width: SIZE ** 5, lengthPenalty: 0.7, minLength: 1, maxLength: 4 };
    (await beamSearch(step, 4, settings, { end, constraints: Array(4).fill(holding(phrase)) })).forEach(
      (found, example) =>
        expect(found).toEqual(exhaustive(example, settings).filter(({ subtokens }) => holds(subtokens, phrase))),
    );
  },
);

test.each([
  ['alone', undefined],
  ['with repeats blocked', adjusting(withoutRepeats(1))],
  ['with sampling', adjusting(sampling({ seed: 1 }))],
])('a narrow beam holds its phrase, %s, even one that the model shuns and with no room to spare', async (_, adjust) => {
  const phrase = [2, 2, 3, 2];
  const shunning = stepOf((...beam) => distribution(...beam).map((value, id) => (id === 2 ? value - 30 : value)));
  for (const maxLength of [4, 9]) {
    const rules = { end, constraints: Array(30).fill(holding(phrase)), adjust };
    for (const [best] of await beamSearch(shunning, 30, { ...DEFAULT_SEARCH, width: 1, maxLength }, rules))
      expect(holds(best.subtokens, phrase)).toBe(true);
  }
});

test('a forced guide of any length takes at most twice the beams of a free caption', async () => {
  const phrase = Array.from({ length: 150 }, (_, place) => 1 + (place % 2));
  let most = 0;
  const counting = (beams) => ((most = Math.max(most, beams.length)), step(beams));
  const [[best]] = await beamSearch(
    counting,
    1,
    { ...DEFAULT_SEARCH, maxLength: 170 },
    { end, constraints: [holding(phrase)] },
  );
  expect([best.subtokens.join('').includes(phrase.join('')), most <= 2 * DEFAULT_SEARCH.width]).toEqual([true, true]);
});

test('blocking repeats equals exhaustive search among captions with no pair twice', async () => {
  const settings = { width: SIZE ** 6, lengthPenalty: 0.7, minLength: 1, maxLength: 5 };
  const [found] = await beamSearch(step, 1, settings, { end, adjust: adjusting(withoutRepeats(2)) });
  const noPairTwice = ({ subtokens }) =>
    new Set(subtokens.slice(1).map((id, at) => [subtokens[at], id].join())).size === subtokens.length - 1;
  expect(found).toEqual(exhaustive(0, settings).filter(noPairTwice));
});

const fixed = stepOf(() => [0.15, 0.5, 0.3, 0.05].map(Math.log));
async function firstDraws(options, imageOf) {
  const adjust = adjusting(sampling({ seed: 1, ...options }), imageOf);
  const found = await beamSearch(fixed, 1000, { ...DEFAULT_SEARCH, minLength: 0, maxLength: 1 }, { end, adjust });
  return found.map(([{ subtokens }]) => subtokens[0] ?? end);
}

test.each([
  [{}, [0.15, 0.5, 0.3, 0.05]],
  [{ topK: 2 }, [0, 0.625, 0.375, 0]],
  [{ topP: 0.9 }, [0.158, 0.526, 0.316, 0]],
  [{ topP: 0.1 }, [0, 1, 0, 0]],
])(
  "with %j, the draws of different photos under one seed follow the model's probabilities",
  async (options, shares) => {
    const firsts = await firstDraws(options);
    const found = shares.map((_, id) => firsts.filter((first) => first === id).length / 1000);
    expect(found).toEqual(shares.map((share) => (share === 0 ? 0 : expect.closeTo(share, 1))));
  },
);

test('a seed repeats its draws, and an example that comes again gets new ones', async () => {
  expect(await firstDraws({ seed: 7 })).toEqual(await firstDraws({ seed: 7 }));
  expect(await firstDraws({ seed: 8 })).not.toEqual(await firstDraws({ seed: 7 }));
  expect(new Set(await firstDraws({}, () => 'one photo')).size).toBe(4);
});
