import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../io/errors';
import { collect, miniatureFiles, MINIATURES, temporaryFolder } from './miniatures.fixture';
import { openCorpus } from './open';
import { PHOTO_EXTENSION } from './ids';

const MARKS = ['"', ',', '\t', '\n', '\r', '{', '}', '[', ']', '<', '\\', '\0', 'null', '\ufeff'];

/** Each kind of damage keeps the bytes before a point, and changes what follows. */
const damage = fc.record({
  file: fc.nat(),
  at: fc.integer({ min: 0, max: 999 }).noBias(),
  removed: fc.constantFrom(0, 1, 7, 200, Infinity),
  inserted: fc.oneof(
    fc.constant(Buffer.alloc(0)),
    fc.constantFrom(...MARKS).map((mark) => Buffer.from(mark)),
    fc.uint8Array({ maxLength: 8 }),
  ),
});

async function readsOrRefusesByName(path: string, folder: string): Promise<void> {
  try {
    const corpus = await openCorpus(path);
    const examples = await collect(corpus.examples());
    expect(corpus.report().read).toBe(examples.length);
    for (const { image, caption, guide = '' } of examples)
      expect(`${typeof image} ${typeof caption} ${typeof guide}`).toBe('string string string');
    await corpus.photo(examples[examples.length - 1].image);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    expect(error.message).toContain(folder);
  }
}

test.each(MINIATURES)('%s, cut or damaged, is read or refused by name', { timeout: 60_000 }, async (name) => {
  const { files, open = '' } = await miniatureFiles(name);
  const folder = temporaryFolder(files);
  // One file stands for all that differ from it only in a number.
  const kinds = new Map(
    Object.keys(files)
      .filter((file) => !PHOTO_EXTENSION.test(file))
      .map((file) => [file.replace(/\d/g, ''), file]),
  );
  const targets = [...kinds.values()];
  const property = fc.asyncProperty(damage, async ({ file, at, removed, inserted }) => {
    const target = targets[file % targets.length];
    const whole = Buffer.from(files[target]);
    const point = Math.floor((at / 1000) * whole.length);
    writeFileSync(
      join(folder, target),
      Buffer.concat([whole.subarray(0, point), inserted, whole.subarray(point + removed)]),
    );
    await readsOrRefusesByName(join(folder, open), folder).finally(() => writeFileSync(join(folder, target), whole));
  });
  await fc.assert(property, { seed: 5, numRuns: 40 });
});

test(
  'JSON of any shape, under the keys of the known formats, is read or refused by name',
  { timeout: 60_000 },
  async () => {
    const folder = temporaryFolder();
    const keys = fc.constantFrom(
      ...'images annotations regions objects sentences name names phrase caption raw id image_id filename file_name split'.split(
        ' ',
      ),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 6 },
        fc.constantFrom(null, 1, 'a dog', '', true),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(keys, tie('value'), { maxKeys: 5 }),
      ),
    }));
    const file = fc.oneof(
      fc.array(value, { minLength: 1, maxLength: 3 }),
      fc.record({ images: value, annotations: value }),
    );
    const property = fc.asyncProperty(file, async (json) => {
      writeFileSync(join(folder, 'any.json'), JSON.stringify(json));
      await readsOrRefusesByName(join(folder, 'any.json'), folder);
    });
    await fc.assert(property, { seed: 5, numRuns: 200 });
  },
);
