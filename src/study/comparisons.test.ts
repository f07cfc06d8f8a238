import { expect, test } from 'vitest';
import { seeded } from '../io/random';
import { holm, studentTail } from '../metrics/seeds';
import { comparisonCells } from './comparisons';
import { pairsOf } from './pairs';
import { quickStudy } from './study.fixture';

const images = Array.from({ length: 12 }, (_, at) => `${at}.jpg`);
const random = seeded('rows');
const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** A row whose every seed is better or worse on all photos by `luck`, and on each photo by a little more. */
function row(system, seeds, luck, gain = 0) {
  const runs = Array.from({ length: seeds }, () => {
    const own = gain + luck * normal();
    return { ids: images, images, rows: { score: images.map((_, at) => [at + own + 0.1 * normal()]) } };
  });
  return { system, row: {}, runs, tests: [{ test: 'dev', cells: {}, captions: [images], statistics: [runs] }] };
}

async function shareWithWinner(tables, rowsOfTable) {
  let found = 0;
  for (let table = 0; table < tables; table++) {
    const [first, ...others] = rowsOfTable();
    const cells = await comparisonCells(others.map((other) => [first, other]));
    found += Number(cells.some(({ verdict }) => /higher/.test(verdict)));
  }
  return found / tables;
}

test.each([
  [3, 1, 1],
  [2, 0.05, 1],
  [3, 0.3, 3],
])('rows that differ only in their %i seeds (by %f, in %i pairs) rarely have a winner', async (seeds, luck, pairs) => {
  const rows = () => Array.from({ length: pairs + 1 }, (_, at) => row(`row ${at}`, seeds, luck));
  expect(await shareWithWinner(120, rows)).toBeLessThanOrEqual(0.06);
});

test('a gain that is well above the noise of seeds wins, but never with one seed', async () => {
  expect(await shareWithWinner(20, () => [row('a', 3, 0.1, 1), row('b', 3, 0.1)])).toBe(1);
  expect(await comparisonCells([[row('a', 1, 0.1, 9), row('b', 3, 0.1)]])).toMatchObject([
    { difference: expect.closeTo(9, 0), verdict: 'cannot be told apart with one seed' },
  ]);
});

test('only the scores that are tested count for the correction', async () => {
  const pair = [row('a', 3, 0.1, 1), row('b', 3, 0.1)];
  for (const { rows } of pair.flatMap(({ runs }) => runs)) rows.again = rows.score;
  const [[one, ...others], [both]] = [await comparisonCells([pair], [], ['score']), await comparisonCells([pair])];
  expect([others, one.p_corrected, both.p_corrected]).toEqual([[], one.p, 2 * one.p]);
});

test("Student's t and Holm's correction give the values of the textbooks", () => {
  for (const [freedom, t] of Object.entries({ 1: 12.706, 2: 4.303, 5: 2.571, 30: 2.042 }))
    expect(studentTail(t, Number(freedom))).toBeCloseTo(0.05, 3);
  expect(holm([0.01, 0.04, 0.03, 0.005])).toEqual([0.03, 0.06, 0.06, 0.02]);
});

const comparing = (pair, ...rows) =>
  quickStudy({
    corpora: { sentences: { scenes: 'sentences' }, phrases: { scenes: 'phrases' } },
    tables: { scores: { compare: [pair], rows: rows.map((row) => ({ corpus: 'sentences', variant: 'T+G', ...row })) } },
  });
const COPYING = { model: { copy: true } };

test.each([
  [['mine', 'plain'], [{ name: 'plain' }, { name: 'mine', ...COPYING }], [[1, 0]]],
  [['T', 'T+G'], [{}, { variant: 'T', ...COPYING }], [[1, 0]]],
  [['mine, rate 0.2', 'mine, rate 0.1'], [{ name: 'mine', training: { rate: [0.1, 0.2] } }], [[1, 0]]],
])('%j pairs rows, whatever else they differ in', async (pair, rows, places) => {
  expect(pairsOf(await comparing(pair, ...rows), 'scores')).toEqual(places);
});

test.each([
  [['T+G', 'T+G'], [{}, COPYING], /compares a row with itself/],
  [['mien', 'T+G'], [{ name: 'mine' }], /Did you mean "mine"/],
  [['sentences', 'phrases'], [{}, { corpus: 'phrases' }], /tested on the same examples/],
  [['T', 'T+G'], [{ variant: 'T' }, { training: { rate: [0.1, 0.2] } }], /cannot pair up .* Give each row a "name"/],
  [['a', 'b'], [{ name: 'a' }, { name: 'a', ...COPYING }], /would share/],
])('%j is refused as the study loads', async (pair, rows, message) => {
  await expect(comparing(pair, ...rows)).rejects.toThrow(message);
});
