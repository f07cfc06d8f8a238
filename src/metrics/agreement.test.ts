import { expect, it } from 'vitest';
import { expertAgreement, readExpertRatings } from './agreement';
import { file, folder } from './files.fixture';
import { kendallTauC } from './kendall';

it("gives SciPy's τ-c, with ties on both sides", () => {
  expect(kendallTauC([0.1, 0.4, 0.4, 0.2, 0.9, 0.7, 0.1, 0.5], [1, 2, 3, 1, 4, 2, 2, 4])).toBe(0.625);
  expect(kendallTauC([4, 3, 2, 1], [1, 1, 2, 2])).toBe(-1);
  expect(kendallTauC([1, 1], [1, 2])).toBeNaN();
});

it("drops a photo's own captions, counts every rating, and names a bad line", async () => {
  file('Flickr8k.token.txt', 'a.jpg#0\ta dog\na.jpg#1\ta pup\nb.jpg#0\ta cat\n');
  file('ExpertAnnotations.txt', 'a.jpg\tb.jpg#0\t1\t1\t1\na.jpg\ta.jpg#1\t4\t4\t4\nb.jpg\ta.jpg#1\t2\t2\t2\n');
  const rated = await readExpertRatings(folder);
  expect(rated.map(({ id, caption }) => `${id} ${caption}`)).toEqual(['1 a cat', '3 a pup']);
  const meanByRating = [
    { rating: 1, ratings: 3, mean: 0.25 },
    { rating: 2, ratings: 3, mean: 0.5 },
  ];
  expect(expertAgreement(rated, { 1: { CIDEr: 0.25 }, 3: { CIDEr: 0.5 } })).toEqual([
    { score: 'CIDEr', tauC: 1, meanByRating },
  ]);

  file('ExpertAnnotations.txt', 'a.jpg\tb.jpg#3\t1\t1\t1\n');
  await expect(readExpertRatings(folder)).rejects.toThrow(/line 1: Flickr8k.token.txt has no b.jpg#3/);
});
