import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { loadCaptioner } from '../captioning/captioner';
import { entropy } from '../corpus/entropy';
import { matchedCorpus } from '../corpus/matched';
import { collect, temporaryFolder } from '../corpus/miniatures.fixture';
import { samplePhotos } from '../corpus/samples';
import { scenes } from '../corpus/scenes';
import { Examples } from '../core';
import { isSampled } from '../data/prepared';
import { readCsv, toCsv } from '../io/csv';
import { seeded } from '../io/random';
import { ready } from '../tensor/backend';
import { addLabeller } from '../vision/labels';
import { galleryItems } from './gallery';
import { guideShares, skewed } from '../data/guide-shares';
import { loadStudy } from './load';
import { runStudy } from './run-study';
import { besideCommitted, readResults } from './saved-results';
import { quickStudy, temporaryCache } from './study.fixture';
import { writeTable } from './table-files';
import { isClimbing } from './tables';

const things = ['star', 'circle'].map((label, rank) => ({ label, confidence: 1 - rank / 10 }));
addLabeller({ name: 'two things', needs: [], threshold: 0, labels: () => things });

beforeAll(ready);
beforeEach(() => void temporaryCache());

test("another system's captions stand as a row, with a verdict; a caption that they lack is named", async () => {
  const dev = (await collect(scenes('sentences', { size: 'smoke' }).examples())).filter(
    ({ split }) => split !== 'train',
  );
  const once = dev.filter((_, index) => index % 2 === 0);
  const data = temporaryFolder({ 'good.csv': toCsv(once), 'short.csv': toCsv(once.slice(1)) });
  const tables = (captions) => ({
    scores: {
      rows: [
        { corpus: 'sentences', variant: 'output = T' },
        { corpus: 'sentences', variant: 'Theirs', captions },
      ],
      compare: [['Theirs', 'output = T']],
    },
  });
  const { tables: made, runs } = await runStudy(await quickStudy({ tables: tables('good.csv') }, data));
  expect(runs).toEqual([]);
  expect(made['scores-comparisons']).toMatchObject([
    { first: 'sentences Theirs', score: 'CIDEr', verdict: 'first is higher' },
  ]);
  await expect(runStudy(await quickStudy({ tables: tables('short.csv') }, data))).rejects.toThrow(
    /short.csv has no caption for .*scene-0-0008.png with/,
  );
});

test("a table's CSV holds the length of each row's runs, which a reader sees only where a row sets it", async () => {
  const [row, out] = [{ corpus: 'sentences', variant: 'T' }, temporaryFolder()];
  const tables = { plain: { rows: [row] }, longer: { rows: [row, { ...row, training: { steps: 7 } }] } };
  const study = await quickStudy({ tables });
  const { steps, evaluations } = study.training;
  expect((await runStudy(study, { out })).tables).toMatchObject({
    plain: [{ steps, evaluations }],
    longer: [{ steps }, { steps: 7, evaluations }],
  });
  const shown = (name) => readFileSync(join(out, `${name}.md`), 'utf8').match(/steps|evaluations/g);
  expect([shown('plain'), shown('longer')]).toEqual([null, ['steps']]);
});

test('a difference is weighed against the gap between seeds, and scores are broken down by guide', async () => {
  const row = { corpus: 'sentences', variant: 'T' };
  const study = await quickStudy({
    corpora: { sentences: { scenes: 'sentences', size: 'smoke' }, unseen: { scenes: 'unseen', size: 'smoke' } },
    tests: { labeller: { corpus: 'unseen', guides: 'labeller', references: 'holding' } },
    tables: {
      scores: { rows: [{ ...row, variant: ['T', 'G'] }], compare: [['T', 'G']], noise: 'seeds' },
      seeds: { rows: [{ ...row, training: { seed: [1, 2] } }], extra: true },
      forced: {
        rows: [{ ...row, test: 'labeller', decoding: { forceGuide: true } }],
        metrics: ['guide'],
        breakdown: true,
      },
    },
  });
  const out = temporaryFolder();
  const { tables } = await runStudy(study, { out });
  const noise = Math.abs(tables.seeds[0].CIDEr - tables.seeds[1].CIDEr);
  expect(tables['scores-comparisons']).toMatchObject([{ noise, verdict: 'cannot be told apart' }]);
  const counts = Object.fromEntries(tables['forced-breakdown'].map(({ guides, count }) => [guides, count]));
  expect([counts.seen + counts.unseen, counts.object + counts.concept]).toEqual([36, 36]);
  expect(tables.forced).toMatchObject([{ Guide_verbatim: 1 }]);
  expect(Object.keys(readResults(out, ['seeds']).curves)).toEqual(['sentences T', 'sentences T, seed 2']);
});

test('examples that share a photo or a guide each get the caption that they would get alone', async () => {
  const study = await quickStudy({
    model: { size: 'tiny' },
    training: { steps: 60, batchSize: 16, warmupSteps: 5, rate: 0.01, dropout: 0, evaluations: 1, devSample: 4 },
    decoding: { width: 1, maxLength: 12 },
  });
  const [out, corpus] = [temporaryFolder(), scenes('sentences', { size: 'smoke' })];
  const captioner = await loadCaptioner((await runStudy(study, { out })).runs[0].folder);
  const rows = readCsv(join(out, 'captions', 'scores', 'sentences-T+G-dev.csv')).slice(0, 16);
  expect(new Set(rows.map(({ caption }) => caption)).size).toBeGreaterThan(4);
  for (const { image, guide, caption } of rows)
    expect(await captioner.caption(await corpus.photo(image), [guide], study.decoding)).toMatchObject([{ caption }]);
});

test('a gallery has each system once, guide by guide beside its photo', async () => {
  const study = await quickStudy({
    corpora: { sentences: { scenes: 'sentences', size: 'smoke' }, samples: { samplePhotos: true } },
    labellers: { labeller: 'two things' },
    tests: { shown: { corpus: 'samples', guides: 'labeller', references: 'holding' } },
    tables: {
      scores: {
        rows: [{ corpus: 'sentences', variant: ['output = T', 'T'], test: ['dev', 'test'] }],
        gallery: 'shown',
      },
    },
  });
  const out = temporaryFolder();
  await runStudy(study, { out });
  const items = await galleryItems(study, readResults(out).tables['scores-gallery']);
  expect(items).toMatchObject(Object.values(samplePhotos()));
  expect(items[0].captions).toMatchObject([
    { guide: 'star', caption: 'star', by: 'sentences output = T' },
    { guide: 'star', by: 'sentences T' },
    { guide: 'circle', caption: 'circle', by: 'sentences output = T' },
    { guide: 'circle', by: 'sentences T' },
  ]);
});

test("a user's score stands beside the committed one", async () => {
  const row = readResults('photos').tables['table-4'].at(-1);
  expect(besideCommitted(await loadStudy('photos'), { 'table-4': [{ ...row, CIDEr: row.CIDEr + 1 }] })).toMatchObject([
    { committed: row.CIDEr, difference: expect.closeTo(1) },
  ]);
});

test('a run is still climbing if its last evaluation is clearly its best', () => {
  const climbs = (...scores) => isClimbing(scores.flatMap((devCider) => [{ loss: 1 }, { loss: 1, devCider }]));
  expect([climbs(0.8, 1, 1.1), climbs(0, 0.1)]).toEqual([true, true]);
  expect([climbs(0.8, 1.1, 1.11), climbs(1.2, 1, 1.1), climbs(1), climbs(0, 0)]).not.toContain(true);
});

test('training photos and the others are sampled each by their own share', () => {
  const kept = (entry, split) =>
    Array.from({ length: 2000 }).filter((_, index) => isSampled(entry, { image: `${index}.jpg`, split })).length / 2000;
  const splits = ['train', 'dev', undefined];
  expect(splits.map((split) => kept({ sample: 0.2 }, split))).toEqual([expect.closeTo(0.2, 1), 1, 1]);
  expect(splits.map((split) => kept({ heldOutSample: 0.5 }, split))).toEqual([
    1,
    expect.closeTo(0.5, 1),
    expect.closeTo(0.5, 1),
  ]);
});

test("a user's text stays text in Markdown and LaTeX", async () => {
  const out = temporaryFolder();
  await writeTable(out, 'table-4', [
    { variant: 'a|b <i> 50% R_GR \\input{x}', CIDEr: 1.5, CIDEr_low: 1.25, CIDEr_high: 1.75 },
  ]);
  expect(readFileSync(join(out, 'table-4.md'), 'utf8')).toContain(
    '| a\\|b \\<i\\> 50% R_GR \\\\input{x} | 1.500 [1.250, 1.750] |',
  );
  expect(readFileSync(join(out, 'table-4.tex'), 'utf8')).toContain(
    '50\\% R\\_GR \\textbackslash{}input\\{x\\} & 1.500 \\\\',
  );
});

test("a skew moves the guides' entropy, and draws follow the shares", () => {
  const source = new Examples(8, (index) => ({
    image: '',
    caption: '',
    guide: 'common',
    guides: ['common', 'abcdefgh'[index]],
  }));
  const bits = [-3, 0, 3].map((skew) => entropy(guideShares([{ examples: source, share: 1 }], skew).values()));
  expect(bits).toEqual([expect.closeTo(3, 1), expect.closeTo(2.5), expect.closeTo(0, 1)]);
  const [split, random] = [skewed(source, 1), seeded('draws')];
  const drawn = Array.from({ length: 2000 }, () => split.draw(0, random).guide);
  expect(drawn.filter((guide) => guide === 'a').length / 2000).toBeCloseTo(1 / 9, 1);
});

test('a matched pair has the same photos and guides, and counts the phrases that it leaves out', async () => {
  const corpusOf = (...captions) => ({
    examples: async function* () {
      yield* captions.map((caption) => ({ image: 'a.jpg', caption }));
    },
    report: () => ({ read: captions.length, skipped: [] }),
  });
  const [phrases, sentences] = [
    corpusOf('A red ball', 'a cat'),
    corpusOf('A dog chases a red ball .', 'Two dogs and a cattle herd .'),
  ];
  const pair = ['phrase', 'sentence'].map((caption) => matchedCorpus(phrases, sentences, caption));
  expect(await collect(pair[0].examples())).toEqual([{ image: 'a.jpg', guide: 'ball', caption: 'A red ball' }]);
  expect(await collect(pair[1].examples())).toEqual([
    { image: 'a.jpg', guide: 'ball', caption: 'A dog chases a red ball .' },
  ]);
  expect(pair[1].report()).toMatchObject({
    read: 1,
    skipped: [{ reason: 'the phrase is in no sentence of its photo', count: 1, places: ['a.jpg'] }],
  });
});
