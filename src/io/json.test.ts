import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collect, temporaryFolder, writeFiles } from '../corpus/miniatures.fixture';
import { parseJson, readJson, streamJson } from './json';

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

test('items stream with their member and their place in it', async () => {
  expect(await collect(streamJson(fileOf('{"a": [1, {"b": [2]}], "c": {"e": 3}, "f": [], "d": [[4]]}')))).toEqual([
    { name: 'a', index: 0, value: 1 },
    { name: 'a', index: 1, value: { b: [2] } },
    { name: 'c', value: { e: 3 } },
    { name: 'd', index: 0, value: [4] },
  ]);
});

test('a number that would be rounded stays text, and nothing else changes', () => {
  const text = '[9007199254740993, -9007199254740993, 9007199254740991, 0.12345678901234567, ": 9007199254740993 \\""]';
  expect(parseJson(text)).toEqual(['9007199254740993', '-9007199254740993', ...JSON.parse(text).slice(2)]);
});

/** A file is read in pieces of this many bytes. */
const PIECE = 65_536;

test('JSON, whole or damaged, streams as JSON.parse reads it, wherever a piece ends', { timeout: 60_000 }, async () => {
  const folder = temporaryFolder();
  const text = fc.stringOf(fc.constantFrom(...'a"\\,[]{}'), { maxLength: 4 });
  const value = fc.oneof(text, fc.array(text, { maxLength: 2 }), fc.dictionary(text, text, { maxKeys: 2 }));
  const whole = fc.oneof(fc.array(value, { maxLength: 4 }), fc.dictionary(text, value, { maxKeys: 3 }));
  const slip = fc.option(fc.tuple(fc.nat(), fc.constantFrom('', ...'",:[]{}')), { freq: 2 });
  const property = fc.asyncProperty(whole, slip, fc.nat(), async (items, slip, end) => {
    let json = JSON.stringify(items);
    if (slip) json = json.slice(0, slip[0] % json.length) + slip[1] + json.slice((slip[0] % json.length) + 1);
    writeFiles(folder, { 'a.json': ' '.repeat(PIECE - (end % json.length)) + json });
    const result = collect(streamJson(join(folder, 'a.json'))).then((all) => all.map((item) => item.value));
    const expected = await (async () => JSON.parse(json))().catch(() => undefined);
    if (expected) expect(await result).toEqual(Array.isArray(expected) ? expected : Object.values(expected).flat());
    else await expect(result).rejects.toMatchObject({ name: 'UserError', message: expect.stringContaining('a.json') });
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['', /a\.json: the file holds no JSON/],
  ['{\n  "é": 1,\n  "b": oops\n}', /a\.json line 3, near column 8: not valid JSON \(Unexpected "o"\)/],
  ['{"a": 1,\n}', /line 2.*not valid JSON/],
  ['{"a": 1}\n{"a": 2}', /line 2.*not valid JSON/],
  ['[{"a": 1}, {"a', /cut short/],
  ['[{"a": 1}', /cut short/],
  ['[,1]', /line 1.*not valid JSON/],
  ['[{"a": 1},\n{"a: 2},\n{"a": 3}]', /line 2.*not valid JSON/],
  [`[${'1,\n'.repeat(PIECE)}oops]`, /line 65537, near column 1:/],
])('a fault is named with its place (%#)', async (content, message) => {
  await expect(readJson(fileOf(content))).rejects.toThrow(message);
  await expect(collect(streamJson(fileOf(content)))).rejects.toThrow(content ? message : /a\.json/);
});

test('a missing file and a folder are named', async () => {
  await expect(readJson(join(temporaryFolder(), 'gone.json'))).rejects.toThrow(/gone\.json: no such file/);
  await expect(readJson(temporaryFolder(), 'latin1')).rejects.toThrow(/this is a folder/);
});
