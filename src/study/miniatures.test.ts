/** Every real format, with its traps, from its files to captions. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { loadCaptioner } from '../captioning/captioner';
import { collect, MINIATURES, temporaryFolder, writeMiniature } from '../corpus/miniatures.fixture';
import { openCorpus } from '../corpus/open';
import { writeSafetensors } from '../io/safetensors';
import { ready } from '../tensor/backend';
import { decodePhoto } from '../vision/decode';
import { addLabeller } from '../vision/labels';
import { addExtractor } from '../vision/registry';
import { loadStudy } from './load';
import { runStudy } from './run-study';
import { QUICK, quickStudy, temporaryCache } from './study.fixture';

addExtractor({
  name: 'mean-colour',
  version: 1,
  gives: { colour: [1, 3] },
  open: async () => ({
    async prepare(photo) {
      const { data } = await decodePhoto(photo, { width: 1, height: 1 });
      return () => ({ colour: Float32Array.from(data, (value) => value / 128 - 1) });
    },
    dispose() {},
  }),
});
const things = ['grass', 'dog', 'ball'].map((label, rank) => ({ label, confidence: 1 - rank / 10 }));
addLabeller({ name: 'things', needs: ['colour'], threshold: 0, labels: () => things });

beforeAll(ready);
beforeEach(() => void temporaryCache());

const manifestIn = (out) => JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8')).tables.scores;
const tables = { scores: { rows: [{ corpus: 'mine', variant: 'T+G' }] } };

test.each(MINIATURES.filter((name) => name !== 't2-guiding'))('%s trains and captions', async (name) => {
  const [{ path, badPhotos }, out] = [await writeMiniature(name), temporaryFolder()];
  const corpus = await openCorpus(path);
  const examples = await collect(corpus.examples());
  const splits = new Set(examples.map(({ split }) => split));
  const study = await quickStudy({
    corpora: { mine: { path } },
    features: { G: 'colour' },
    training: { ...QUICK.training, steps: 40, rate: 0.03, dropout: 0, evaluations: 1 },
    decoding: { width: 2, maxLength: 12 },
    tables: { scores: { ...tables.scores, beside: splits.has('test') ? 'test' : undefined } },
  });
  const [{ folder, curve }] = (await runStudy(study, { out })).runs;
  expect(curve.at(-1).loss).toBeLessThan(curve[0].loss / 2);
  const { skippedPhotos } = manifestIn(out).corpora.mine;
  expect(skippedPhotos.map(({ image }) => image).sort()).toEqual(badPhotos);

  const captioner = await loadCaptioner(folder);
  const [{ caption }] = await captioner.caption(await corpus.photo(examples[0].image), ['dog']);
  expect(caption).toMatch(/\b(a|the|grass|dog)\b/);
});

test("a user's own features serve as an input, and a photo that they lack is listed", async () => {
  const [{ path }, out] = [await writeMiniature('json-lines'), temporaryFolder()];
  const rows = Array.from({ length: 19 }, (_, index) => [
    1000 + index,
    { shape: [2], values: Float32Array.of(index, 1) },
  ]);
  await writeSafetensors(join(path, 'mine.safetensors'), Object.fromEntries(rows), {});
  const features = { G: { file: 'mine.safetensors' } };
  const study = await quickStudy(
    {
      corpora: { mine: { path: 'captions.jsonl' } },
      features,
      tables: { scores: { ...tables.scores, beside: 'test' } },
    },
    path,
  );
  const [{ folder, model }] = (await runStudy(study, { out })).runs;
  expect(model.images).toMatchObject([{ name: 'G', shape: [1, 2] }]);
  expect(manifestIn(out).corpora.mine.skippedPhotos).toEqual([
    { image: '1019', reason: 'it is not in mine.safetensors' },
  ]);
  await expect(loadCaptioner(folder)).rejects.toThrow(/cannot be computed from a photo/);
});

test("the paper's study runs to its end on miniatures, and names the corpora that are absent", async () => {
  const data = temporaryFolder();
  await writeMiniature('conceptual-captions', join(data, 'conceptual-captions'));
  const paper = await loadStudy('paper', { data });
  await expect(runStudy(paper)).rejects.toThrow(/t2-guiding \(corpus "t2"\)\n.*visual-genome \(corpus "vg"\)/);

  await writeMiniature('visual-genome-graphs', join(data, 'visual-genome'));
  await writeMiniature('t2-guiding', join(data, 't2-guiding'));
  const training = { steps: 1, batchSize: 4, accumulate: 2, devSample: 2 };
  const entries = (record, change) =>
    Object.fromEntries(Object.entries(record).map(([name, each]) => [name, { ...each, ...change(each) }]));
  const colour = { name: 'colour' };
  const { tables } = await runStudy({
    ...paper,
    model: QUICK.model,
    decoding: QUICK.decoding,
    features: { G: colour, R_GR: colour, R_FRCNN: colour },
    labellers: { detector: 'things', labeller: 'things' },
    corpora: entries(paper.corpora, () => ({ training })),
    tables: entries(paper.tables, ({ metrics }) => ({ metrics: metrics.filter((metric) => metric !== 'match') })),
  });
  const rows = [1, 2, 3, 4, 5, 6].map((number) => tables[`table-${number}`].length);
  expect(rows).toEqual([2, 2, 4, 14, 6, 6]);
});
