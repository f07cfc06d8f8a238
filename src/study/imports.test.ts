import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

test('no files of this folder import each other in a circle, types included', () => {
  const importsOf = (name) =>
    Array.from(readFileSync(join(__dirname, `${name}.ts`), 'utf8').matchAll(/from '\.\/(.+)'/g), ([, other]) => other);
  let left = readdirSync(__dirname).map((file) => file.replace(/\.ts$/, ''));
  // A file that imports none of those that are left is in no circle.
  for (let round = left.length; round > 0; round--)
    left = left.filter((name) => importsOf(name).some((other) => left.includes(other)));
  expect(left).toEqual([]);
});
