/** The same captions in every format, through every command that reads captions. */
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { collect, type Files, temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { openCorpus } from '../../src/corpus/open';
import { toCsv } from '../../src/io/csv';
import { addExtractor } from '../../src/vision/registry';
import { columnsIn } from './arguments';
import * as extract from './commands/extract';
import * as rate from './commands/rate';
import * as score from './commands/score';
import * as stats from './commands/stats';
import { pairsOf } from './pairs';

const CAPTIONS = {
  owl: ['an owl sleeps in a hollow tree', 'a brown owl\'s eyes, half "shut"'],
  elk: ['an elk wades through a cold river', 'one elk in the water by the café'],
  yak: ['a yak carries two sacks uphill', 'a shaggy yak on a mountain path'],
};
/** References have two captions for each photo, and a system's output has one. */
function formatsWith(count: number) {
  const photos = Object.entries(CAPTIONS).map(([guide, captions], at) => {
    return { image: `${guide}.jpg`, number: 70 + at, guide, captions: captions.slice(0, count) };
  });
  const rows = photos.flatMap(({ image, guide, captions }) => captions.map((caption) => ({ image, guide, caption })));
  const wide = photos.map(({ image, guide, captions }) => ({ image, guide, captions }));

  const json = JSON.stringify;
  const lines = (items, text = json) => items.map((item) => `${text(item)}\n`).join('');
  const byPhoto = (value) => Object.fromEntries(photos.map((photo) => [photo.image, value(photo)]));
  const byColumn = (shape) =>
    Object.fromEntries(Object.keys(rows[0]).map((name) => [name, shape(rows.map((row) => row[name]))]));
  const python = (text: string) => `'${text.replaceAll("'", "\\'").replace('é', '\\xe9')}'`;
  const printed = (between: string) =>
    toCsv(wide.map((row) => ({ ...row, captions: `[${row.captions.map(python).join(between)}]` })));
  const unnamed = (table: object[]) => toCsv(table).replace(/.*\n/, '');

  /** A file's text, or a folder's files; and the value of --columns, where it is needed. */
  const formats: Record<string, [content: string | Buffer | Files, columns?: string]> = {
    'plain.csv': [toCsv(rows)],
    'packed.csv.gz': [gzipSync(toCsv(rows))],
    'bars.csv': [
      `image_name| guide| comment_number| comment\n${lines(rows, (row) => `${row.image}| ${row.guide}| 0| ${row.caption}`)}`,
    ],
    'row numbers.csv': [toCsv(rows.map((row, at) => ({ id: at, ...row })))],
    'own names.csv': [toCsv(rows).replace(/.*/, 'Shot,Topic,RefExp'), 'caption=refexp,guide=topic'],
    'python lists.csv': [printed(', ')],
    'numpy lists.csv': [printed('\n ')],
    'caption columns.csv': [
      toCsv(wide.map(({ captions: [a, b], ...row }) => ({ ...row, caption_1: a, caption_2: b, caption_3: '' }))),
    ],
    'no header.csv': [unnamed(rows.map(({ image, caption }) => ({ caption, image })))],
    'numbered columns.csv': [`sep=,\n${unnamed(rows)}`, 'guide=2,caption=3'],
    'numbered keys.csv': [toCsv(rows.map((row, at) => ({ ...row, image: `${row.image}#${at % 2}` })))],
    'tokens.txt': [lines(rows, ({ image, caption }) => `${image}#0\t${caption}`)],
    'tokens with a language.txt': [lines(rows, ({ image, caption }) => `${image}#enc#0 ${caption}`)],
    'lists.jsonl': [lines(wide)],
    'long lines.json': [lines(rows.map((row) => ({ ...row, thumbnail: 'A'.repeat(70_000) })))],
    'packed.jsonl.gz': [gzipSync(lines(rows))],
    'xm3600.jsonl': [lines(wide.map(({ guide, captions }) => ({ 'image/key': guide, en: { caption: captions } })))],
    'languages.jsonl': [
      lines(wide.map(({ captions, ...row }) => ({ ...row, de: { caption: ['ein Tier'] }, en: { caption: captions } }))),
      'caption=en.caption',
    ],
    'list.json': [json(wide, null, 1)],
    'map.json': [json(byPhoto(({ captions }) => captions))],
    'map of objects.json': [json(byPhoto(({ guide, captions }) => captions.map((caption) => ({ guide, caption }))))],
    'pandas columns.json': [json(byColumn((cells) => ({ ...cells })))],
    'pandas index.json': [json({ ...rows })],
    'pandas split.json': [
      json({ columns: Object.keys(rows[0]), index: [...rows.keys()], data: rows.map(Object.values) }),
    ],
    'pandas table.json': [json({ schema: { fields: [{ name: 'caption' }] }, data: rows })],
    'pandas values.json': [json(rows.map(({ image, caption }) => [image, caption]))],
    'lists of cells.json': [json(byColumn((cells) => cells))],
    'splits.json': [json({ train: rows.slice(0, 2 * count), val: rows.slice(2 * count) })],
    'karpathy.json': [
      json({
        images: wide.map(({ image, captions }) => ({ filename: image, sentences: captions.map((raw) => ({ raw })) })),
      }),
    ],
    'vizwiz.json': [
      json({
        annotations: photos.flatMap(({ number, captions }) =>
          [...captions, 'spam'].map((caption, id) => ({ id, image_id: number, caption, is_rejected: id === count })),
        ),
        images: photos.map(({ image, number }) => ({ id: number, file_name: image })),
      }),
    ],
    'textcaps.json': [
      json({
        dataset_name: 'textcaps',
        data: rows.map(({ guide }) => ({ image_name: guide, reference_strs: CAPTIONS[guide].slice(0, count) })),
      }),
    ],
    'region_graphs.json': [
      json(
        wide.map(({ guide, captions }) => ({
          image_id: guide,
          regions: captions.map((phrase) => ({ phrase, objects: [{ name: guide }] })),
        })),
      ),
    ],
    'text beside photos': [
      Object.fromEntries(photos.map(({ guide, captions }) => [`${guide}.txt`, captions.join('\r\n')])),
    ],
    'a file for each split': [
      { 'train.csv': toCsv(rows.slice(0, 2 * count)), 'val.jsonl': lines(rows.slice(2 * count)) },
    ],
    'image folder': [
      {
        'train/metadata.csv': toCsv(rows.slice(0, 2 * count)),
        'test/metadata.jsonl': lines(rows.slice(2 * count)),
        'train/owl.jpg': 'owl',
        'train/elk.jpg': 'elk',
        'test/yak.jpg': 'yak',
      },
    ],
  };

  return { formats, rows };
}

const [REFERENCES, OUTPUTS] = [formatsWith(2), formatsWith(1)];

addExtractor({
  name: 'first-byte',
  version: 1,
  gives: { 'first-byte': [1, 1] },
  open: async () => ({ prepare: async (bytes) => () => ({ 'first-byte': Float32Array.of(bytes[0]) }), dispose() {} }),
});

afterEach(() => void vi.restoreAllMocks().unstubAllEnvs());

async function run({ define }, ...words: string[]) {
  const command = new Command().option('--json').exitOverride();
  define(command);
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  await command.parseAsync([...words, '--json'], { from: 'user' });
  return JSON.parse(String(write.mock.lastCall?.[0]));
}

/** Each photo's file holds the name of its animal, so that a command shows which photo it found. */
function write(name: string, { formats }): string {
  const [content] = formats[name];
  const isFile = typeof content === 'string' || Buffer.isBuffer(content);
  const photos = Object.fromEntries(Object.keys(CAPTIONS).map((animal) => [`${animal}.jpg`, animal]));
  const folder = temporaryFolder({ ...photos, ...(isFile ? { [name]: content } : content) });
  return isFile ? join(folder, name) : folder;
}

async function throughEveryCommand(name: string) {
  const [path, outputs, given] = [write(name, REFERENCES), write(name, OUTPUTS), REFERENCES.formats[name][1]];
  const [flags, columns] = given ? [['--columns', given], columnsIn(given)] : [[]];
  const other = temporaryFolder({ 'a.csv': 'image,caption\nyak,a yak uphill\nowl,an owl in a tree\nelk,an elk' });
  vi.stubEnv('GUIDED_CAPTIONING_CACHE', other);
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const scored = async (references: string, candidates: string) => {
    const files = ['--references', references, '--candidates', candidates];
    const { perExample } = await run(score, ...files, '--metrics', 'cider,rouge', '--resamples', '0', ...flags);
    return Object.values(perExample);
  };

  const { images, examples, uniqueTokens } = await run(stats, path, ...flags);
  const { photos: extracted, skipped } = await run(extract, path, '--features', 'first-byte', ...flags);
  // This is how `train`, `dataset` and studies open a corpus.
  const corpus = await openCorpus(path, { columns });
  const trainedOn = await collect(corpus.examples());
  const isGuided = trainedOn[0].guide !== undefined;
  const pairs = await pairsOf([], { pairs: path, columns });
  expect(pairs.map(({ guide }) => guide)).toEqual(pairs.map(({ image }) => (isGuided ? basename(image, '.jpg') : '')));
  const round = run(rate, 'new', join(other, 'round'), '--captions', outputs, '--dry-run', ...flags);
  if (isGuided) expect(await round).toMatchObject({ photos: 3, captions: 3 });
  else await expect(round).rejects.toThrow(/no guide/);
  const seen = trainedOn.map(async ({ image, caption }) => `${await corpus.photo(image)}: ${caption}`);
  return {
    stats: { images, examples, uniqueTokens },
    extract: { extracted, skipped },
    score: [await scored(path, join(other, 'a.csv')), new Set(await scored(join(other, 'a.csv'), outputs))],
    caption: [...new Set(pairs.map((pair) => readFileSync(pair.path, 'utf8')))].sort(),
    train: (await Promise.all(seen)).sort(),
  };
}

let plain;

test.each(Object.keys(REFERENCES.formats))('%s reads alike in every command', async (name) => {
  plain ??= await throughEveryCommand('plain.csv');
  expect(await throughEveryCommand(name)).toEqual({
    stats: { images: 3, examples: 6, uniqueTokens: plain.stats.uniqueTokens },
    extract: { extracted: 3, skipped: [] },
    score: plain.score,
    caption: ['elk', 'owl', 'yak'],
    train: REFERENCES.rows.map(({ guide, caption }) => `${guide}: ${caption}`).sort(),
  });
});

test('caption takes folders, and finds the paths of a table made on Windows', async () => {
  const files = { 'shots/b.png': '', 'shots/more/a.JPG': '', 'shots/._b.png': '', 'shots/b.txt': '', 'none/a.txt': '' };
  const folder = temporaryFolder({ ...files, 'pairs.csv': 'file_name,guide\nSHOTS\\More\\a.jpg,owl\nshots/b.png,' });
  const [b, a] = ['shots/b.png', 'shots/more/a.JPG'].map((name) => join(folder, name));
  expect(await pairsOf([join(folder, 'shots')], {})).toEqual([b, a].map((path) => ({ image: path, path, guide: '' })));
  expect(await pairsOf([], { pairs: join(folder, 'pairs.csv') })).toMatchObject([
    { path: a, guide: 'owl' },
    { path: b, guide: '' },
  ]);
  await expect(pairsOf([join(folder, 'none')], {})).rejects.toThrow(/none: there are no photos/);
});

test('--columns takes only the known roles', () => {
  expect(columnsIn('image = File Name, caption=a+b', { id: 'n' })).toEqual({
    id: 'n',
    image: 'File Name',
    caption: 'a+b',
  });
  for (const text of ['captoin=x', 'caption', 'caption=']) expect(() => columnsIn(text)).toThrow(/The roles are/);
});
