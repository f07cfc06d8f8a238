import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collect, temporaryFolder, writeFiles } from '../corpus/miniatures.fixture';
import { streamJsonList } from './json-list';

const read = (text: string, folder = temporaryFolder()) =>
  collect(streamJsonList(join(writeFiles(folder, { 'a.json': text }), 'a.json')));
/** A file is read in pieces of this many bytes. */
const PIECE = 65_536;

test(
  'a list, whole or damaged, is read as JSON.parse reads it, wherever a piece ends',
  { timeout: 60_000 },
  async () => {
    const folder = temporaryFolder();
    const text = fc.stringOf(fc.constantFrom(...'a"\\,[]{}'), { maxLength: 4 });
    const list = fc.array(fc.oneof(text, fc.array(text, { maxLength: 2 }), fc.dictionary(text, text, { maxKeys: 2 })), {
      maxLength: 4,
    });
    const slip = fc.option(fc.tuple(fc.nat(), fc.constantFrom('', ...'",[]{}')), { freq: 2 });
    const property = fc.asyncProperty(list, slip, fc.nat(), async (items, slip, end) => {
      let json = JSON.stringify(items);
      if (slip) json = json.slice(0, slip[0] % json.length) + slip[1] + json.slice((slip[0] % json.length) + 1);
      const result = read(' '.repeat(PIECE - (end % json.length)) + json, folder);
      const expected = await (async () => JSON.parse(json))().catch(() => undefined);
      if (Array.isArray(expected)) expect(await result).toEqual(expected);
      else
        await expect(result).rejects.toMatchObject({ name: 'UserError', message: expect.stringContaining('a.json') });
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  },
);

test.each([
  ['[1,\n2,\n]', /line 3.*not valid JSON/],
  ['[,1]', /line 1.*not valid JSON/],
  ['[{"a": 1},\n{"a: 2},\n{"a": 3}]', /line 2.*not valid JSON/],
  ['[{"a": 1}, {"a', /cut short/],
  ['{"a": 1, "b": 2}', /should be a JSON list/],
  [`${'['.repeat(65)}${']'.repeat(65)}`, /nested deeper than the limit/],
])('a fault is named (%#)', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});
