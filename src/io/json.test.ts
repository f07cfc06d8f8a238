import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collect, temporaryFolder, writeFiles } from '../corpus/miniatures.fixture';
import { readJson, streamJson } from './json';

const fileOf = (content: string | Buffer): string => join(temporaryFolder({ 'a.json': content }), 'a.json');

test('any JSON reads as JSON.parse reads it', async () => {
  const folder = temporaryFolder();
  const property = fc.asyncProperty(fc.unicodeJson({ maxDepth: 4 }), async (text) => {
    expect(await readJson(join(writeFiles(folder, { 'a.json': text }), 'a.json'))).toEqual(JSON.parse(text));
  });
  await fc.assert(property, { seed: 1 });
});

test('a byte order mark, in UTF-8 or as PowerShell writes UTF-16, is no fault', async () => {
  for (const encoding of ['utf8', 'utf16le'] as const) {
    expect(await readJson(fileOf(Buffer.from('\ufeff{"a": "é😀"}\r\n', encoding)))).toEqual({ a: 'é😀' });
  }
});

test('items stream with the name of their list', async () => {
  expect(await collect(streamJson(fileOf('{"a": [1, {"b": 2}], "c": [3], "d": [4]}'), ['$.a.*', '$.d.*']))).toEqual([
    { list: 'a', key: 0, value: 1 },
    { list: 'a', key: 1, value: { b: 2 } },
    { list: 'd', key: 0, value: 4 },
  ]);
});

test.each([
  ['', /a\.json: the file holds no JSON/],
  ['{\n  "é": 1,\n  "b": oops\n}', /a\.json line 3, near column 8: not valid JSON \(Unexpected "o"\)/],
  ['{"a": 1,\n}', /line 2.*not valid JSON/],
  ['{"a": 1}\n{"a": 2}', /line 2.*not valid JSON/],
  ['[{"a": 1}, {"a', /cut short/],
  ['[{"a": 1}', /cut short/],
  ['['.repeat(100_000), /nested deeper than the limit of 64/],
])('a fault is named with its place (%#)', async (content, message) => {
  await expect(readJson(fileOf(content))).rejects.toThrow(message);
});

test('a missing file and a folder are named', async () => {
  await expect(readJson(join(temporaryFolder(), 'gone.json'))).rejects.toThrow(/gone\.json: no such file/);
  await expect(readJson(temporaryFolder(), 'latin1')).rejects.toThrow(/this is a folder/);
});
