import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CAPTIONS } from './captions.fixture';
import { captionStatistics, compareStatistics, scoreCaptions, type ScoredCaption, summarizeStatistics } from './score';

const metrics = ['bleu', 'rouge', 'cider'];

async function warningsOf(captions: ScoredCaption[]): Promise<string> {
  const warnings: string[] = [];
  await scoreCaptions(captions, { metrics, onWarning: (message) => warnings.push(message) });
  return warnings.join('\n');
}

describe('scoreCaptions', () => {
  // From pycocoevalcap 1.2: the corpus, then each example.
  it.each([
    ['Bleu_1', 0.7746371787050883, [0.8668778995025025, 0.74999999990625, 0.4493289639374902]],
    ['Bleu_2', 0.6860302163509825, [0.8668778994921824, 0.462910049824279, 0.449328963926257]],
    ['Bleu_3', 0.5872694922301801, [0.804738155665588, 3.293168779564764e-6, 0.4493289639100312]],
    ['Bleu_4', 0.5017748200021367, [0.6894026188569871, 9.193227150790856e-9, 0.4493289638831964]],
    ['ROUGE_L', 0.6088756286032281, [0.61122244, 0.58653846, 0.62886598]],
    ['CIDEr', 2.739977394384756, [3.9719705, 1.28980486, 2.95815682]],
  ])('gives the reference %s', async (name, corpus, examples) => {
    const { scores, perExample } = await scoreCaptions(CAPTIONS, { metrics });
    expect(scores[name]).toBeCloseTo(corpus, 12);
    examples.forEach((expected, index) => expect(perExample[index + 1][name]).toBeCloseTo(expected, 7));
  });

  it("reports pycocoevalcap's scores by default, with the settings in the signature", async () => {
    const { scores, intervals, signature } = await scoreCaptions(CAPTIONS, { seed: 3 });
    expect(Object.keys(scores).join(' ')).toBe('Bleu_1 Bleu_2 Bleu_3 Bleu_4 ROUGE_L CIDEr METEOR SPICE');
    expect(Object.keys(intervals)).toEqual(Object.keys(scores));
    expect(signature).toMatch(/\|examples:3\|photos:3\|refs:2\|.*\|spice:own-parser.*\|resamples:1000\|seed:3$/);
  });

  it('scores an empty caption 0, keeps it in the corpus, and says so', async () => {
    const captions = [{ ...CAPTIONS[0], caption: ' . ' }, ...CAPTIONS.slice(1)];
    const { scores, perExample } = await scoreCaptions(captions);
    expect(Object.values(perExample[1])).toEqual(new Array(8).fill(0));
    expect(scores.CIDEr).toBeCloseTo((1.28980486 + 2.95815682) / 3, 7);
    expect(await warningsOf(captions)).toMatch(/Empty captions .*: 1\./);
  });

  it('says why one image has no CIDEr, and scores it with the frequencies of another corpus', async () => {
    expect(await warningsOf([CAPTIONS[0]])).toMatch(/CIDEr is 0 for a single image.*--frequencies/);
    expect(await warningsOf(CAPTIONS)).toBe('');
    const documents = CAPTIONS.map(({ references }) => references);
    const { scores, intervals, signature } = await scoreCaptions([CAPTIONS[0]], { metrics, documents });
    expect(scores.CIDEr).toBeCloseTo(3.9719705, 7);
    expect(intervals).toEqual({});
    expect(signature).toContain('df=3-images-');
  });

  it('takes cosines from imageMatch, which never sees an empty caption', async () => {
    const captions = ['', 'a dog', 'a big dog'].map((caption, id) => ({ id, caption, references: [], photo: 'a.jpg' }));
    const { perExample } = await scoreCaptions(captions, {
      metrics: ['match'],
      imageMatch: async (pairs) => pairs.map(({ caption }) => (caption.length + 1) / 100),
    });
    expect(perExample).toEqual({ 0: { Match: 0 }, 1: { Match: 0.06 }, 2: { Match: 0.1 } });
  });

  it('treats ids and words that are also names in JavaScript as any others', async () => {
    const captions = ['__proto__', 'constructor'].map((id) => ({ id, caption: id, references: [id] }));
    const { perExample } = await scoreCaptions(captions, { metrics });
    expect(Object.entries(perExample).map(([id, { ROUGE_L }]) => `${id} ${ROUGE_L}`)).toEqual([
      '__proto__ 1',
      'constructor 1',
    ]);
  });

  it.each([
    [[], {}, /no captions/],
    [[CAPTIONS[0], { ...CAPTIONS[1], id: '1' }], {}, /Repeated: 1\./],
    [[{ ...CAPTIONS[1], references: [] }], {}, /"bleu" needs each caption's references\. Missing for: 2/],
    [CAPTIONS, { metrics: ['guide'] }, /needs each caption's guide/],
    [CAPTIONS, { metrics: ['blue'] }, /no metric "blue"\. Choose from: bleu/],
    [CAPTIONS, { metrics, resamples: -1 }, /whole number/],
  ])('refuses bad input %#', async (captions, options, message) => {
    await expect(scoreCaptions(captions, options)).rejects.toThrow(message);
  });
});

describe('stored statistics', () => {
  it('give the same scores after a trip through JSON', async () => {
    const stored = JSON.parse(JSON.stringify(await captionStatistics(CAPTIONS, { metrics })));
    expect(await summarizeStatistics(stored)).toEqual(await scoreCaptions(CAPTIONS, { metrics }));
  });

  it('are paired by id, not by position', async () => {
    const [first, reversed, fewer] = await Promise.all(
      [CAPTIONS, CAPTIONS.toReversed(), CAPTIONS.slice(1)].map((each) => captionStatistics(each, { metrics })),
    );
    const { pValues, differenceIntervals } = await compareStatistics(first, reversed);
    expect(Object.values(pValues)).toEqual(new Array(6).fill(1));
    expect(differenceIntervals.Bleu_4).toEqual([0, 0]);
    await expect(compareStatistics(first, fewer)).rejects.toThrow(/Only one has: 1\./);
  });
});

describe('for any corpus', () => {
  const words = fc.constantFrom(...'a the dog dogs cat runs sits on red sofa couch ball'.split(' '));
  const sentence = (minLength: number) => fc.array(words, { minLength, maxLength: 9 }).map((list) => list.join(' '));
  const example = fc.record({
    image: fc.constantFrom('a', 'b', 'c'),
    caption: sentence(0),
    references: fc.array(sentence(1), { minLength: 1, maxLength: 3 }),
    guide: words,
    objects: fc.subarray(['dog', 'cat', 'couch']),
  });
  const corpus = fc.array(example, { minLength: 1, maxLength: 5 }).map((all) => all.map((one, id) => ({ id, ...one })));
  const holds = (property: (captions: ScoredCaption[]) => Promise<void>) =>
    fc.assert(fc.asyncProperty(corpus, property), { seed: 4, numRuns: 60 });
  const options = { metrics: [...metrics, 'cider-beyond', 'guide', 'diversity', 'chair'], resamples: 20 };

  it('scores lie between 0 and 1, or 10 for CIDEr', () =>
    holds(async (captions) => {
      const { scores, perExample } = await scoreCaptions(captions, options);
      for (const [name, value] of [scores, ...Object.values(perExample)].flatMap(Object.entries)) {
        expect(value).toBeGreaterThanOrEqual(0);
        expect(value).toBeLessThanOrEqual((name.startsWith('CIDEr') ? 10 : 1) + 1e-9);
      }
    }));

  it('order, letter case and a final full stop change no score and no interval', () =>
    holds(async (captions) => {
      const changed = captions.toReversed().map((one) => ({
        ...one,
        caption: `${one.caption.toUpperCase()}.`,
        references: one.references.toReversed(),
      }));
      const [before, after] = await Promise.all([captions, changed].map((each) => scoreCaptions(each, options)));
      for (const name of Object.keys(before.scores)) {
        expect(after.scores[name]).toBeCloseTo(before.scores[name], 9);
        expect(after.intervals[name]?.[0] ?? 0).toBeCloseTo(before.intervals[name]?.[0] ?? 0, 9);
      }
    }));

  it('a copy of a reference has full BLEU-1 and ROUGE-L, and invents nothing', () =>
    holds(async (captions) => {
      const copies = captions.map((one) => ({ ...one, caption: one.references[0] }));
      const { scores } = await scoreCaptions(copies, options);
      expect(scores.Bleu_1).toBeCloseTo(1, 6);
      expect(scores).toMatchObject({ ROUGE_L: expect.closeTo(1, 9), CHAIR_s: 0 });
    }));

  it('echoing the guide earns nothing beyond it', () =>
    holds(async (captions) => {
      const echoes = captions.map((one) => ({ ...one, caption: one.guide! }));
      const { scores } = await scoreCaptions(echoes, options);
      expect(scores).toMatchObject({ CIDEr_beyond: 0, Guide_verbatim: 1, Guide_paraphrased: 0, Guide_only: 1 });
    }));
});

describe("a metric of the user's own", () => {
  const letters = { name: 'Letters', score: ({ caption }) => caption.length };
  const system = (captions: string[]) => captions.map((caption, id) => ({ id, caption, references: ['a dog'] }));

  it('reads raw text, and its score is the mean, with an interval', async () => {
    const { scores, intervals, perExample } = await scoreCaptions(system(['A dog.', 'Two cats!!']), {
      metrics: [letters, 'rouge'],
    });
    expect(scores).toEqual({ ROUGE_L: 0.5, Letters: 8 });
    expect(intervals.Letters).toEqual([6, 10]);
    expect(perExample[1].Letters).toBe(10);
  });

  it('is tested like the others, from statistics that were stored as JSON', async () => {
    const stored = async (caption: string) =>
      JSON.parse(JSON.stringify(await captionStatistics(system(Array(20).fill(caption)), { metrics: [letters] })));
    const { differences, pValues } = await compareStatistics(await stored('a dog'), await stored('dog'));
    expect(differences).toEqual({ Letters: 2 });
    expect(pValues.Letters).toBeLessThan(0.01);
  });

  it.each([
    [[{ ...letters, name: 'rouge' }], '"rouge" is taken'],
    [['rouge', { ...letters, name: 'ROUGE_L' }], '"ROUGE_L" is taken'],
    [[letters, letters], '"Letters" is taken'],
    [[{ ...letters, score: () => NaN }], 'the score "Letters" of caption 0 must be a finite number, not NaN'],
    [[{ name: 'Letters' }], 'metrics[0].score must be a function'],
  ])('is refused as %j', async (metrics, message) => {
    await expect(scoreCaptions(system(['a dog']), { metrics })).rejects.toThrow(message);
  });
});

it.each([
  [CAPTIONS, { metric: ['cider'] }, 'scoreCaptions: there is no option "metric". Did you mean "metrics"?'],
  [CAPTIONS, { metrics: 'cider' }, 'metrics must be a list, not "cider"'],
  [CAPTIONS, { documents: ['a dog', 'a cat'] }, 'documents[0] must be a list'],
  [[{ id: 1, caption: 'a dog', references: 'a dog' }], {}, 'captions[0].references must be a list'],
  [[{ id: 1, caption: ['a', 'dog'], references: ['a dog'] }], {}, 'captions[0].caption must be a string'],
])("a JavaScript caller's mistake is refused (%#)", async (captions, options, message) => {
  await expect(scoreCaptions(captions, options)).rejects.toThrow(message);
});

it('METEOR scores a caption of 1,000 words, and refuses one past its limit', async () => {
  const scored = (words: number) => {
    const caption = Array.from({ length: words }, (_, at) => ['a', 'dog', 'on', 'grass'][at % 4]).join(' ');
    return scoreCaptions([{ id: 7, caption, references: [caption] }], { metrics: ['meteor'] });
  };
  expect((await scored(1000)).scores.METEOR).toBe(1);
  await expect(scored(2001)).rejects.toThrow('The caption of 7 has 2001 words, and METEOR takes at most 2000.');
});

it.each([
  ['spice', 2001, 'A reference of 7 has 2001 words, and SPICE takes at most 2000.'],
  ['rouge', 20_000, 'A text of 7 is over the limit of 50000 characters.'],
])('%s refuses %i words', async (metric, words, message) => {
  const captions = [{ id: 7, caption: 'a dog', references: ['dog '.repeat(words)] }];
  await expect(scoreCaptions(captions, { metrics: [metric] })).rejects.toThrow(message);
});
