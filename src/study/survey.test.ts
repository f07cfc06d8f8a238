import { join } from 'node:path';
import { expect, test } from 'vitest';
import { entropy } from '../corpus/entropy';
import { temporaryFolder, writeMiniature } from '../corpus/miniatures.fixture';
import { loadStudy, parseStudy } from './load';
import { surveyStudy } from './survey';
import { readSurvey, writeSurvey } from './survey-files';

test(
  'scenes are counted with their test guides, and the tables read back as they were',
  { timeout: 120_000 },
  async () => {
    const { origin, ...figures } = await surveyStudy(await loadStudy('scenes-smoke'));
    expect(origin).toMatch(/counted now, from synthetic scenes/);
    expect(figures.coverage).toHaveLength(4);
    for (const { uniqueGuides, guidesSeen, unseen } of figures.coverage)
      expect(1 - unseen.length / uniqueGuides).toBeCloseTo(guidesSeen, 9);
    const folder = temporaryFolder();
    await writeSurvey(folder, figures);
    expect(await readSurvey(folder)).toEqual(figures);
  },
);

test('without its corpora, photos reopens its results, which agree with themselves', async () => {
  const { origin, corpora } = await surveyStudy(await loadStudy('photos', { data: temporaryFolder() }));
  expect(origin).toMatch(/reopened from results\/photos\/statistics/);
  expect(corpora.map(({ corpus }) => corpus)).toEqual(['sentences', 'phrases', 'CC validation', 'VG sample']);
  for (const { guides, uniqueGuides, guideEntropy } of corpora) {
    expect([guides.length, entropy(guides.map(([, count]) => count))]).toEqual([
      uniqueGuides,
      expect.closeTo(guideEntropy, 9),
    ]);
  }
});

test("a user's study is counted on its training split, and a missing corpus is named", async () => {
  const { path: data } = await writeMiniature('flickr8k');
  const studyOf = (path: string) =>
    parseStudy({ corpora: { mine: { path } }, tables: {} }, { name: 'mine', file: join(data, 'mine.json'), data });
  expect((await surveyStudy(await studyOf('.'))).corpora).toMatchObject([{ corpus: 'mine', images: 14, examples: 28 }]);
  await expect(surveyStudy(await studyOf('gone.csv'))).rejects.toThrow(/gone.csv: no such file/);
});
