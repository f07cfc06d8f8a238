import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { UserError } from '../../io/errors';
import { type Metric, sumRows } from '../metric';
import { align } from './align';
import { meteor } from './index';
import { findMatches, wordOf } from './matches';
import { normalize } from './normalize';
import { readParaphraseTable } from './paraphrases';
import { meteorSynsets, overlap } from './synonyms';

const folder = mkdtempSync(join(tmpdir(), 'meteor tables '));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name: string, content: Buffer | string): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function itemOf(caption: string, ...references: string[]) {
  return { id: '1', image: '1', caption: [caption], references: references.map((reference) => [reference]) };
}

function rowOf(metric: Metric, caption: string, ...references: string[]): number[] {
  return metric.statistics([itemOf(caption, ...references)])[0];
}

function score(metric: Metric, caption: string, ...references: string[]): number {
  return metric.aggregate(rowOf(metric, caption, ...references), 1).METEOR;
}

describe('the normalizer', () => {
  it.each([
    ['a t-shirt -lrb- 3-year-old -rrb-', 'a t shirt -lrb- 3 year old -rrb-'],
    ['a-b-c-d-e', 'a b-c d-e'],
    ["the dog 's ca n't o'clock 90's", "the dog ' s ca n 't o 'clock 90 's"],
    ['u.s. st. louis no. 5 the end.', 'us st. louis no . 5 the end .'],
    ['1,000 a,b 10:30 $5', '1,000 a , b 10 : 30 $ 5'],
    ['Café 犬猫 “a”', 'café 犬 猫 " a "'],
  ])('turns %s into %s', (text, expected) => {
    expect(normalize(text).join(' ')).toBe(expected);
  });
});

it.each([
  ['sofas', 'couch', true],
  ['geese', 'goose', true],
  ['as', 'a', false],
  ['passing', 'sink', false],
])('synonyms %s and %s: %s', (first, second, expected) => {
  expect(overlap(meteorSynsets(first), meteorSynsets(second))).toBe(expected);
});

describe('METEOR without paraphrases', async () => {
  const metric = await meteor();
  /** With the scores that METEOR 1.5 prints, under `-norm -m 'exact stem synonym'`. */
  const printed: [string, string, number][] = [
    ['a grey cat sleeps on the warm roof', 'a grey cat sleeps on the warm roof', 1],
    ['on the warm roof a grey cat sleeps', 'a grey cat sleeps on the warm roof', 0.5452850300468806],
    ['two kids jumped on the sofa', 'two children are jumping on a couch', 0.3067032584071004],
    ["a red-haired baker 's tray of rolls", 'the baker with red hair holds a tray', 0.2770812287320407],
    ['the the the the', 'the fox and the hen', 0.09696969696969698],
    ['cars near automobiles', 'one car', 0],
    ['purple onions', 'a tall ship', 0],
  ];

  it.each(printed)('scores "%s" against "%s"', (caption, reference, expected) => {
    expect(score(metric, caption, reference)).toBeCloseTo(expected, 12);
  });

  it('scores a corpus from its summed statistics', () => {
    const rows = printed.map(([caption, reference]) => rowOf(metric, caption, reference));
    expect(metric.aggregate(sumRows(rows), rows.length).METEOR).toBeCloseTo(0.3377348989634808, 12);
  });

  it('gives 0 to an empty caption, whose reference still counts against recall', () => {
    expect([score(metric, '', 'a cat'), score(metric, 'a cat', ''), score(metric, 'a cat')]).toEqual([0, 0, 0]);
    const rows = [rowOf(metric, '', 'a cat'), rowOf(metric, 'a cat', 'a cat')];
    expect(metric.aggregate(sumRows(rows), 2).METEOR).toBeCloseTo(0.5 / (0.85 + 0.15 * 0.5), 12);
  });

  const word = fc.constantFrom(...'a the on dog dogs sofa couch runs running red-hot constructor 犬'.split(' '));
  const sentence = fc.array(word, { minLength: 1, maxLength: 12 }).map((words) => words.join(' '));

  it('takes the best reference, between 0 and 1', () => {
    const property = fc.property(sentence, sentence, sentence, (caption, first, second) => {
      const both = score(metric, caption, first, second);
      expect(both).toBe(Math.max(score(metric, caption, first), score(metric, caption, second)));
      expect(both >= 0 && both <= 1).toBe(true);
    });
    fc.assert(property, { seed: 1 });
  });

  it('gives 1 to a copy of the reference', () => {
    const property = fc.property(sentence, (caption) => Math.abs(score(metric, caption, caption) - 1) < 1e-12);
    fc.assert(property, { seed: 2 });
  });

  it('aligns each word at most once, and counts the chunks', () => {
    const property = fc.property(sentence, sentence, (...texts) => {
      const [caption, reference] = texts.map((text) => normalize(text).map(wordOf));
      const { matches, chunks } = align(findMatches(caption, reference, new Map()), caption.length, reference.length);
      const sides = ['caption', 'reference'] as const;
      for (const side of sides) expect(new Set(matches.map((match) => match[side].start)).size).toBe(matches.length);
      const opening = matches.filter((match, at) =>
        sides.some((side) => matches[at - 1]?.[side].end !== match[side].start),
      );
      expect(chunks).toBe(opening.length);
    });
    fc.assert(property, { seed: 3 });
  });
});

describe('the paraphrase table', () => {
  const entries = '0.5\natop\non top of\n1.0E-4\natop\nupon\n0.2\ncafé\ncoffee shop\n';

  it.each([
    ['as it ships', entries],
    ['with CRLF', entries.replaceAll('\n', '\r\n')],
    ['without a last line break', entries.trimEnd()],
    ['with blank lines at its end', `${entries}\n\n\n\n`],
  ])('keeps only the phrases in use, %s', async (_, text) => {
    const table = await readParaphraseTable(save('table.gz', gzipSync(text)));
    expect(Object.fromEntries(await table.within(['atop a café', 'on top of a coffee shop'].map(normalize)))).toEqual({
      atop: [['on', 'top', 'of']],
      café: [['coffee', 'shop']],
    });
  });

  it('loses no entry between the blocks of a long table', async () => {
    const words = Array.from({ length: 60_000 }, (_, index) => `w${index}`);
    const text = words.map((word) => `0.${'1'.repeat(80)}\nthing\n${word}\n`).join('');
    const table = await readParaphraseTable(save('long.gz', gzipSync(text, { level: 1 })));
    const found = (await table.within([['thing'], ...words.map((word) => [word])])).get('thing');
    expect(found?.join()).toBe(words.join());
  });

  it('matches phrases in both directions, and shows in the signature', async () => {
    const [plain, full] = [await meteor(), await meteor({ paraphrases: save('both.gz', gzipSync(entries)) })];
    const [short, long] = ['a hen atop a wall', 'a hen on top of a wall'];
    const [forth, back] = await full.statistics([itemOf(short, long), itemOf(long, short)]);
    expect(forth.slice(16)).toEqual([1, 1, 0, 2, 0, 5, 7]);
    expect(back.slice(16)).toEqual([1, 1, 2, 0, 0, 7, 5]);
    expect(full.aggregate(forth, 1).METEOR).toBeGreaterThan(score(plain, short, long));
    expect(full.signature).toMatch(/\+paraphrase\(\w{8}\)$/);
    expect(plain.signature).not.toContain('paraphrase');
  });

  it.each([
    ['missing', () => join(folder, 'none.gz'), /none\.gz.*no such file/],
    ['unzipped', () => save('plain.txt', entries), /plain\.txt.*still zipped/],
    ['cut short', () => save('cut.gz', gzipSync(entries).subarray(0, 30)), /cut\.gz.*unexpected end/],
    ['empty', () => save('empty.gz', gzipSync('')), /empty\.gz.*line 1 /],
    ['missing a line', () => save('odd.gz', gzipSync(`${entries}up\nabove\n${entries}`)), /odd\.gz.*line 10 /],
  ])('is refused when %s', async (_, path, message) => {
    const loading = meteor({ paraphrases: path() }).then((metric) => metric.statistics([itemOf('atop', 'upon')]));
    await expect(loading).rejects.toThrow(UserError);
    await expect(loading).rejects.toThrow(message);
  });
});
