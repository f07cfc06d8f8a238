import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { encode } from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { collect, temporaryFolder, writeFiles } from '../corpus/miniatures.fixture';
import { MAX_LINE_LENGTH, readLines } from './lines';
import { toCsv, writeCsv } from './csv';
import { readTable, type TableOptions } from './tables';

const fileOf = (content: string | Buffer): string => join(temporaryFolder({ 'table.csv': content }), 'table.csv');
const read = (content: string | Buffer, options: Partial<TableOptions<string>> = {}) =>
  collect(readTable(fileOf(content), { columns: ['image', 'caption'], ...options }));

const CLEAN = 'image,caption\n007.jpg,"a café, open"\nb.jpg,"a 12"" pizza"\n';

test.each<[string, string | Buffer]>([
  ['clean', CLEAN],
  ['a byte order mark', `\ufeff${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['no last line break', CLEAN.trimEnd()],
  ['semicolons', 'image;caption\n007.jpg;a café, open\nb.jpg;"a 12"" pizza"'],
  ['tabs, quoted', 'image\tcaption\n007.jpg\t"a café, open"\nb.jpg\t"a 12"" pizza"'],
  ['tabs, not quoted', 'image\tcaption\n007.jpg\ta café, open\nb.jpg\ta 12" pizza'],
  ['a sep= line', 'sep=;\nimage;caption\n007.jpg;a café, open\nb.jpg;a 12" pizza'],
  ['UTF-16LE', encode(CLEAN, 'utf16le', { addBOM: true })],
  ['UTF-16BE', encode(CLEAN, 'utf16be', { addBOM: true })],
  ['a title', `"One image, one caption; by me",\n,\n${CLEAN}`],
  ['other case and order', 'Notes, CAPTION , Image\nx,"a café, open",007.jpg\n,a 12" pizza,b.jpg'],
  ['empty rows and columns', ',image,caption,,\n\n,007.jpg,"a café, open",,\n,,,,\n  \n,b.jpg,"a 12"" pizza",,\n\n'],
  ['spaces after commas', 'image, caption\n007.jpg, "a café, open" \nb.jpg, a 12" pizza'],
  ['the header again', 'image,caption\n007.jpg,"a café, open"\n\ufeffimage,caption\nb.jpg,a 12" pizza'],
  [
    'JSON Lines',
    '{"Image": "007.jpg", "caption": "a café, open"}\r\n\r\n{"caption": "a 12\\" pizza", "image": "b.jpg"}',
  ],
])('%s', async (_, content) => {
  expect((await read(content)).map(({ cells }) => cells)).toEqual([
    { image: '007.jpg', caption: 'a café, open' },
    { image: 'b.jpg', caption: 'a 12" pizza' },
  ]);
});

test('an empty cell before a quoted one keeps its place between tabs', async () => {
  const [{ cells }] = await read('image\tguide\tcaption\na\t\t"one\ntwo"', { optional: ['guide'] });
  expect(cells).toEqual({ image: 'a', guide: '', caption: 'one\ntwo' });
});

test('a quoted cell may span lines, and later rows keep their line numbers', async () => {
  expect(await read('image,caption\r\na,"one\r\n\r\ntwo ""2"""\r\nb,three')).toEqual([
    { line: 2, cells: { image: 'a', caption: 'one\n\ntwo "2"' } },
    { line: 5, cells: { image: 'b', caption: 'three' } },
  ]);
});

test.each([
  ['\t', '"Stop" says the sign'],
  ['\t', '" a dog'],
  [',', '"Stop" says the sign'],
  [',', 'a sign says "Stop"'],
])('between %j, typed quotation marks stay: %s', async (delimiter, caption) => {
  const rows = await read(['image,caption', `a.jpg,${caption}`, 'b.jpg,a 12"'].join('\n').replaceAll(',', delimiter));
  expect(rows.map(({ cells }) => cells.caption)).toEqual([caption, 'a 12"']);
});

describe('a bad row', () => {
  test.each([
    ['b.jpg,"never closed', /quotation mark is never closed/],
    ['b.jpg,a dog, a cat', /more cells than the header/],
    ['b.jpg', /fewer cells than the header/],
  ])('%s is reported with its line, and shifts nothing', async (row, reason) => {
    const content = `image,caption\na.jpg,one\n${row}\nc.jpg,two\nd.jpg,"three, four"\n`;
    const bad: [number, string][] = [];
    const rows = await read(content, { onBadRow: (...each) => bad.push(each) });
    expect(rows.map(({ line, cells }) => `${line} ${cells.caption}`)).toEqual(['2 one', '4 two', '5 three, four']);
    expect(bad).toEqual([[3, expect.stringMatching(reason)]]);
    await expect(read(content)).rejects.toThrow(/table\.csv line 3: /);
  });

  test('in JSON Lines', async () => {
    await expect(read('{"image": 1, "caption": "a"}\n{"image": 2}')).rejects.toThrow(/line 2: no "caption" column/);
    await expect(read('{"image": 1, "caption": "a"}\n{"ima')).rejects.toThrow(/line 2: not valid JSON/);
  });
});

test.each<[string | Buffer, RegExp]>([
  ['image,caption,Caption\na,b,c', /two columns are called "caption"/],
  ['a.jpg,a dog', /no "image" column \(found: a.jpg, a_dog\)/],
  [encode(CLEAN, 'utf16le'), /--encoding/],
  [`image,caption\na,${'x'.repeat(MAX_LINE_LENGTH)}`, /line 2: longer than the limit/],
])('an unreadable table is refused with the cause (%#)', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test('an unknown encoding is named', async () => {
  await expect(read(CLEAN, { encoding: 'klingon' })).rejects.toThrow(/"klingon" is not a known encoding/);
});

test('a line break or a letter that lies across two reads stays whole', async () => {
  const lines = await collect(readLines(fileOf(`${'x'.repeat(65_535)}\r\n${'x'.repeat(65_534)}é\nend`)));
  expect(lines.map(({ text }) => text.slice(-1))).toEqual(['x', 'é', 'd']);
});

describe('writing', () => {
  test('numbers are bare, and text cannot run as a formula', async () => {
    const path = join(temporaryFolder(), 'new folder', 'out.csv');
    await writeCsv(path, [
      { a: -1.5, b: '=1+1' },
      { a: NaN, b: 'é;@x', c: false },
    ]);
    expect(readFileSync(path, 'utf8')).toBe(`a,b,c\n-1.5,'=1+1,\n,"é;@x",false\n`);
  });

  test('what is written is read back', async () => {
    const folder = temporaryFolder();
    const text = fc.stringOf(fc.constantFrom(...'a é,;"\t\n=-+@'), { minLength: 1 }).map((each) => each.trim());
    const property = fc.asyncProperty(fc.array(text), async (captions) => {
      const rows = captions.map((caption, index) => ({ image: `${index}.jpg`, caption }));
      writeFiles(folder, { 'a.csv': toCsv(rows, ['image', 'caption']) });
      const back = await collect(readTable(join(folder, 'a.csv'), { columns: ['image', 'caption'] }));
      expect(back.map(({ cells }) => cells)).toEqual(rows);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
