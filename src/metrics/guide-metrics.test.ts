import { describe, expect, it } from 'vitest';
import { CAPTIONS } from './captions.fixture';
import { scoreCaptions, type ScoredCaption } from './score';

async function scoresOf(metric: string, ...captions: Partial<ScoredCaption>[]): Promise<Record<string, number>> {
  const whole = captions.map((caption, id) => ({ id, caption: '', references: [], ...caption }));
  return (await scoreCaptions(whole, { metrics: [metric], resamples: 0 })).scores;
}

describe('guide use', () => {
  it.each([
    ['red ball', 'A Red ball on a lawn', [1, 0, 0]],
    ['red ball', 'this is the red ball.', [1, 0, 1]],
    ['dog', 'the dogs', [0, 1, 1]],
    ['sofa', 'a cat on two couches', [0, 1, 0]],
    ['railway car', 'an old railcar', [0, 1, 0]],
    ['pine family', 'a pine tree', [0, 1, 0]],
    ['cat', 'a catalogue', [0, 0, 0]],
    ['the sky', 'the road', [0, 0, 0]],
    ['', 'a road', [0, 0, 0]],
  ])('guide %j in %j is verbatim, paraphrased, alone: %j', async (guide, caption, expected) => {
    expect(Object.values(await scoresOf('guide', { guide, caption }))).toEqual(expected);
  });
});

it('CIDEr beyond the guide is CIDEr of what is left', async () => {
  const [first, second] = CAPTIONS;
  const left = {
    caption: 'a runs across the grass',
    references: ['a is running across a lawn', 'the runs across the grass with a stick'],
  };
  const beyond = await scoresOf('cider-beyond', { ...first, guide: 'Brown dog' }, { ...second, guide: 'zebra' });
  expect(beyond.CIDEr_beyond).toBe((await scoresOf('cider', left, second)).CIDEr);
});

it('diversity is averaged over photos, less those with no n-gram', async () => {
  const scores = await scoresOf(
    'diversity',
    { image: 'a', caption: 'a dog runs' },
    { image: 'b', caption: 'cat' },
    { image: 'a', caption: 'a dog sits' },
  );
  expect(scores).toEqual({ Div_1: expect.closeTo((4 / 6 + 1) / 2, 12), Div_2: 3 / 4 });
});

describe('CHAIR', () => {
  it.each([
    [{ caption: 'two women and their puppies', objects: ['person'] }, [1, 0.5]],
    [{ caption: 'two women and their puppies', objects: ['person'], guide: 'dog' }, [0, 0]],
    [{ caption: 'a cat on a sofa', objects: ['cat'], references: ['a soft couch'] }, [0, 0]],
    [{ caption: 'hot dogs and teddy bears', objects: ['hot dog', 'teddy bear'] }, [0, 0]],
    [{ caption: 'an orange cat and a baby elephant at a bus stop', objects: ['cat', 'elephant'] }, [0, 0]],
    [{ caption: 'a baby holding an orange', objects: [] }, [1, 1]],
  ])('%j', async (caption, expected) => {
    expect(Object.values(await scoresOf('chair', caption))).toEqual(expected);
  });

  it("knows another corpus's classes by name, and pools the objects named", async () => {
    const scores = await scoresOf(
      'chair',
      { caption: 'a square and two triangles', objects: ['Square'] },
      { caption: 'a triangle', objects: ['triangle'] },
    );
    expect(scores).toEqual({ CHAIR_s: 1 / 2, CHAIR_i: 1 / 3 });
  });
});
