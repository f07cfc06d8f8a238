/** A results folder is one whole answer, keeps its runs, and says what may mislead. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeEach, expect, test } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { readChecked, writeChecked } from '../io/checked-json';
import { UserError } from '../io/errors';
import { packagePath } from '../io/paths';
import { readSettings } from '../stored/checkpoint';
import { addLabeller } from '../vision/labels';
import { addExtractor } from '../vision/registry';
import { openStudyCorpus } from './corpora';
import { galleryItems } from './gallery';
import { loadStudy } from './load';
import { runStudy } from './run-study';
import { readResults, studyResults } from './saved-results';
import { runNamed } from './steps';
import { captionTable, quickStudy, temporaryCache, watched } from './study.fixture';
import { surveyStudy } from './survey';

beforeEach(() => void temporaryCache());

const CORPORA = { mine: { path: 'mine.csv' } };
const studyOf = (data, scores, changes = {}) => quickStudy({ corpora: CORPORA, tables: { scores }, ...changes }, data);
const contentOf = (out) =>
  readdirSync(out, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name))])
    .map(([name, bytes]) => [name, String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes)]);
const manifestOf = (out) => JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8')).tables.scores;

test("a failed rerun leaves the finished table, and a new table leaves none of the old one's files", async () => {
  const table = captionTable(8, 8);
  const [data, out] = [temporaryFolder({ 'mine.csv': table, 'a.csv': table, 'b.csv': table }), temporaryFolder()];
  const rows = ['a', 'b'].map((name) => ({ name, corpus: 'mine', captions: `${name}.csv` }));
  const study = await studyOf(data, { rows, compare: [['a', 'b']], breakdown: true });
  await runStudy(study, { out });
  const finished = contentOf(out);
  expect(finished.map(([name]) => name)).toEqual(expect.arrayContaining(['scores-comparisons.csv', 'b-dev.csv']));
  writeFileSync(join(data, 'b.csv'), captionTable(7, 7));
  await expect(runStudy(study, { out })).rejects.toThrow(/b.csv has no caption/);
  expect(contentOf(out)).toEqual(finished);
  await runStudy(await studyOf(data, { rows: [rows[0]] }), { out });
  const left = contentOf(out).map(([name]) => name);
  expect(left.sort()).toEqual(['a-dev.csv', 'manifest.json', 'scores.csv', 'scores.md', 'scores.tex']);
});

test('on an empty cache, in another folder, committed runs give the same tables, and only what they lack is trained', async () => {
  const [out, files] = [temporaryFolder(), { 'mine.csv': captionTable(30, 10) }];
  const scores = { rows: [{ corpus: 'mine', variant: 'T', seeds: 2 }], gallery: 'dev', human: ['dev'] };
  const first = await watched(await studyOf(temporaryFolder(files), scores), { out });
  expect(first.tables.scores).toMatchObject([{ seeds: 2, CIDEr_sd: expect.any(Number) }]);
  const written = contentOf(out);
  expect(String(written)).not.toContain('in the park');

  temporaryCache();
  const [data, options] = [temporaryFolder(files), { out, reuse: [out] }];
  const again = await watched(await studyOf(data, scores), options);
  expect(again).toMatchObject({ trained: [], tables: first.tables, runs: [{ reused: true }, { reused: true }] });
  const apartFromManifest = (content) => content.filter(([name]) => name !== 'manifest.json');
  expect(apartFromManifest(contentOf(out))).toEqual(apartFromManifest(written));

  const rows = [...scores.rows, { corpus: 'mine', variant: 'T', seeds: [2], decoding: { width: 1 } }];
  const more = await watched(await studyOf(data, { rows }), options);
  expect(more.trained).toEqual(['mine T, seed 2']);
  expect(more.notes.filter((note) => /lack captions/.test(note))).toEqual([expect.stringMatching(/^mine T, seed 2/)]);
  expect(await watched(await studyOf(data, scores), { ...options, retrain: true })).toMatchObject({
    trained: ['mine T, seed 1'],
    notes: expect.arrayContaining(["mine T, seed 1: its curve is the same as the committed run's"]),
  });
});

test('a run that is trained again for new captions, and goes otherwise, is kept beside the committed one', async () => {
  const [out, data] = [temporaryFolder(), temporaryFolder({ 'mine.csv': captionTable(30, 10) })];
  const [usual, greedy] = await Promise.all(
    [5, 1].map((width) => studyOf(data, { rows: [{ corpus: 'mine', variant: 'T', decoding: { width } }] })),
  );
  const onEmptyCache = (study, more = {}) => (temporaryCache(), watched(study, { out, reuse: [out], ...more }));
  const { runs } = await onEmptyCache(usual);
  const path = join(out, 'runs', `${runs[0].key}.json.gz`);
  const elsewhere = readChecked(path);
  elsewhere.run.curve[0].loss += 1e-5;
  await writeChecked(path, elsewhere);

  expect((await onEmptyCache(greedy)).trained).toHaveLength(1);
  expect(await onEmptyCache(usual)).toMatchObject({ trained: [], runs: [{ curve: elsewhere.run.curve }] });
  expect(await onEmptyCache(greedy)).toMatchObject({ trained: [], runs: [{ curve: runs[0].curve }] });
  await onEmptyCache(usual, { retrain: true });
  expect(readChecked(path).run.curve).toEqual(runs[0].curve);
});

test('a committed run needs no extraction, though its guides are labels and one of its photos is unusable', async () => {
  const seen = [];
  for (const name of ['first', 'second']) {
    const prepare = async (photo) => {
      if (String(photo) === 'photo 3') throw new UserError('it is blank');
      return () => (seen.push(name), { [name]: Float32Array.of(photo.at(-1) % 2) });
    };
    addExtractor({ name, version: 1, gives: { [name]: [1, 1] }, open: async () => ({ prepare, dispose() {} }) });
  }
  const labels = ({ first }) => [{ label: first[0] ? 'park' : 'the', confidence: 1 }];
  addLabeller({ name: 'first', needs: ['first'], threshold: 0, labels });
  const photos = Array.from({ length: 20 }, (_, at) => [`p${at}.jpg`, `photo ${at}`]);
  const [data, out] = [
    temporaryFolder({ ...Object.fromEntries(photos), 'mine.csv': captionTable(20, 6) }),
    temporaryFolder(),
  ];
  const run = async (...variant) => {
    seen.length = 0;
    temporaryCache();
    const changes = {
      ...{ features: { G: 'first', R: 'second' }, labellers: { labeller: 'first' } },
      tests: { labelled: { split: 'dev', guides: 'labeller', references: 'holding' } },
    };
    const rows = [{ corpus: 'mine', variant, guides: 'labeller', test: 'labelled' }];
    return watched(await studyOf(data, { rows, breakdown: true }, changes), { out, reuse: [out] });
  };
  const { tables } = await run('output = T', 'T+G');
  expect(seen).toHaveLength(19);
  expect(await run('output = T', 'T+G')).toMatchObject({ tables, trained: [] });
  expect(seen).toEqual([]);
  expect((await run('T+G', 'T+R')).trained).toEqual(['mine T+R, guides labeller']);
  expect(seen).toEqual(Array(19).fill('second'));
});

test('a run that is asked for by name is recorded for all of its tables, and replaces none of them', async () => {
  const [data, out] = [temporaryFolder({ 'mine.csv': captionTable(30, 10) }), temporaryFolder({ 'scores.csv': 'old' })];
  const row = { corpus: 'mine', variant: 'T', seeds: 2 };
  const tables = {
    scores: { rows: [row] },
    greedy: { rows: [{ ...row, decoding: { width: 1 } }] },
    pilot: { extra: true, rows: [{ ...row, training: { steps: 2 } }] },
  };
  const [study, options] = [await quickStudy({ corpora: CORPORA, tables }, data), { out, reuse: [out] }];
  expect(() => runNamed(study, ['mine t'], options)).toThrow(/Did you mean "mine T"/);
  expect(() => runNamed(study, ['mine T, steps 2'], options)).toThrow(/Add --table pilot/);
  const [{ key }, ...others] = await runNamed(study, ['mine T, seed 2'], options);
  expect([others, readFileSync(join(out, 'scores.csv'), 'utf8')]).toEqual([[], 'old']);
  const [{ captions, cider }] = Object.values(readChecked(join(out, 'runs', `${key}.json.gz`)).written);
  expect([captions.length, cider]).toEqual([10, Array(10).fill(expect.any(Number))]);
  temporaryCache();
  expect((await watched(study, options)).trained).toEqual(['mine T, seed 1']);
});

test("a stored model reads its own features, whatever the study's are", async () => {
  const model = packagePath('tools', 'release-1', 'model');
  const rows = [
    { name: 'as it came', corpus: 'sentences', untouched: model },
    { name: 'tuned', corpus: 'sentences', model: { from: model } },
  ];
  const { tables, runs } = await runStudy(
    await quickStudy({ features: { G: 'scenes-regions' }, tables: { scores: { rows } } }),
  );
  expect(runs[0].model.images).toEqual(readSettings(model).images);
  expect(tables.scores.map(({ words }) => words > 1)).toEqual([true, true]);
});

test('a run is committed as it ends, though its table is never finished', async () => {
  const [out, stop] = [temporaryFolder(), new AbortController()];
  const data = temporaryFolder({ 'mine.csv': captionTable(30, 10) });
  const study = await studyOf(data, { rows: [{ corpus: 'mine', variant: 'T', seeds: 2 }] });
  const onProgress = (run) => void (run.endsWith('seed 2') && stop.abort());
  await expect(runStudy(study, { out, onProgress, signal: stop.signal })).rejects.toThrow(/abort/i);
  expect([readdirSync(join(out, 'runs')).length, existsSync(join(out, 'scores.csv'))]).toEqual([1, false]);
});

test('a test photo that was trained on is named, in a mix and in a model that a row starts from', async () => {
  // The dev photos of mine are p20 to p29, of which the other corpus trains on p27 to p29.
  const data = temporaryFolder({ 'mine.csv': captionTable(30, 10), 'other.csv': captionTable(20, 6, 27) });
  const corpora = { ...CORPORA, other: { path: 'other.csv' }, both: { mix: { mine: 1, other: 1 } } };
  const [out, leak] = [temporaryFolder(), 'on dev: The model was trained on 3 of these 10 photos'];
  const mixed = await watched(await studyOf(data, { rows: [{ corpus: 'both', variant: 'T' }] }, { corpora }), { out });
  expect(mixed.notes).toContainEqual(expect.stringContaining(`both T, ${leak}`));
  expect(manifestOf(out).warnings).toContainEqual(expect.stringContaining(leak));

  const [{ folder }] = mixed.runs;
  const rows = [
    { name: 'tuned', corpus: 'mine', model: { from: folder } },
    { name: 'as it came', corpus: 'mine', untouched: folder },
  ];
  const { notes, trained } = await watched(await studyOf(data, { rows }));
  for (const { name } of rows) expect(notes).toContainEqual(expect.stringContaining(`${name}, ${leak}`));
  expect(trained).toHaveLength(1);
});

test('a warning that two rows share stands once in the manifest', async () => {
  const [data, out] = [temporaryFolder({ 'mine.csv': captionTable(3, 3) }), temporaryFolder()];
  writeFileSync(join(data, 'a.csv'), captionTable(3, 3).replaceAll('in the park', '<pad> <pad>'));
  const row = { name: 'a', corpus: 'mine', captions: 'a.csv' };
  await watched(await studyOf(data, { rows: [row, row] }), { out });
  expect(manifestOf(out).warnings.filter((warning) => warning.includes('<pad>'))).toHaveLength(1);
});

test("the metrics' warnings reach the notes and the manifest, and a score on some of the captions is marked", async () => {
  const table = `${captionTable(3, 3)}p0.jpg,a dog,park,dev\np0.jpg,a red one,red,dev\n`;
  const [data, out] = [temporaryFolder({ 'mine.csv': table }), temporaryFolder()];
  writeFileSync(join(data, 'a.csv'), table.replaceAll('in the park', '<pad> <pad>'));
  const rows = [{ name: 'a', corpus: 'mine', captions: 'a.csv' }];
  const { notes, tables } = await watched(await studyOf(data, { rows, metrics: ['cider', 'diversity'] }), { out });
  for (const said of [notes, manifestOf(out).warnings])
    expect(said).toContainEqual(expect.stringMatching(/a, on dev: .*<pad>/));
  expect(tables.scores).toMatchObject([{ Div_1_partial: '3 of 5 captions' }]);
  expect(readFileSync(join(out, 'scores.md'), 'utf8')).toContain('(a) Scored on 3 of 5 captions.');
});

test.each([
  [(study) => runStudy(study, { table: ['scores'] }), /runStudy: .*Did you mean "tables"/],
  [(study) => runStudy(study, { tables: 'scores' }), /tables must be a list/],
  [() => runStudy('scenes'), /the study must be what loadStudy gives, not "scenes"/],
  [() => surveyStudy(loadStudy('scenes')), /is an await missing/],
  [() => loadStudy('scenes', { date: '.' }), /Did you mean "data"/],
  [(study) => studyResults(study, { form: '.' }), /studyResults: there is no option "form"/],
  [async () => readResults('photos', 'table-4'), /tables must be a list/],
  [() => openStudyCorpus('scenes', 'sentences'), /what loadStudy gives/],
  [(study) => galleryItems(study, [{ CIDEr: 1 }]), /rows\[0\].photos must be/],
])('a wrong argument is refused by name: %#', async (call, message) => {
  await expect(call(await quickStudy())).rejects.toThrow(message);
});
