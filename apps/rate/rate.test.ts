import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { samplePhotos } from '../../src/corpus/samples';
import { readCsv } from '../../src/io/csv';
import { quickFile, temporaryCache } from '../../src/study/study.fixture';
import { browserPage, cli, cliJson, server } from '../cli/cli.fixture';

const MARKUP = '<img src=x onerror="document.title=1"></script><b>a cat</b>';

/** Two systems on two photos, with one caption in common. */
async function smallRound(...flags) {
  const { cat, coffee } = samplePhotos();
  const folder = temporaryFolder({
    'cat.jpg': cat.photo,
    'coffee.jpg': coffee.photo,
    'secret.txt': 'not for the server',
    'first.csv': `image,guide,caption\ncat.jpg,cat,"${MARKUP.replaceAll('"', '""')}"\ncoffee.jpg,cup,a cup of coffee on a saucer\n`,
    'second.csv': 'image,guide,caption\ncat.jpg,cat,=1+1\ncoffee.jpg,cup,a cup of coffee on a saucer\n',
  });
  const [round, captions] = [
    join(folder, 'round'),
    ['first', 'second'].flatMap((name) => ['--captions', join(folder, `${name}.csv`)]),
  ];
  const counts = await cliJson('rate', 'new', round, ...captions, ...flags);
  return { folder, round, counts, ...JSON.parse(readFileSync(join(round, 'round.json'), 'utf8')) };
}

test('three raters, one through the exported file, rate across a restart, and every answer is in the table', async ({
  skip,
}) => {
  const { page, picture, violations } = await browserPage(skip);
  const { round, counts } = await smallRound();
  expect(counts).toMatchObject({ captions: 4, items: 3, ratings: 9 });
  const shown = [];
  /** The keys for the caption that the page shows. */
  async function rate(count, keysFor) {
    for (let item = 0; item < count; item++) {
      const [caption, progress] = [await page.textContent('#caption'), await page.textContent('#progress')];
      shown.push(caption);
      await page.keyboard.type(keysFor[caption.at(0)]);
      if (caption.startsWith('a')) await picture('rate-form');
      await page.keyboard.press('Enter');
      await page.waitForFunction((before) => document.getElementById('progress').textContent !== before, progress);
    }
  }

  const first = await server(0, 'rate', round);
  await page.goto(first.url);
  expect(await violations()).toEqual([]);
  await page.click('text=rater-1');
  expect(await page.content()).not.toMatch(/"system"|"second"/);
  expect(await violations()).toEqual([]);
  const generous = { a: '2332', '<': '2221', '=': '1' };
  await rate(2, generous);
  await first.kill();
  await page.keyboard.type('1\n');
  await page.getByRole('alert').filter({ hasText: 'Not saved' }).waitFor();
  await picture('rate-unsaved');
  await server(new URL(first.url).port, 'rate', 'serve', round);
  await page.reload();
  expect(await page.textContent('#progress')).toMatch(/2 of 3 answered/);
  await rate(1, generous);
  await page.goto(`${first.url}?rater=rater-2`);
  await rate(3, generous);

  const { files } = await cliJson('rate', 'export', round);
  await page.goto(pathToFileURL(files[2]).href);
  await rate(1, { a: '2232', '<': '2111', '=': '1' });
  await page.reload();
  await rate(2, { a: '2232', '<': '2111', '=': '1' });
  await picture('rate-exported');
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
  await download.saveAs(join(round, 'sent.csv'));
  expect(await cliJson('rate', 'import', round, join(round, 'sent.csv'))).toMatchObject([{ added: 3 }]);

  expect(shown.filter((caption) => caption === MARKUP)).toHaveLength(3);
  expect(await page.title()).toBe('Rate guided captions');
  const { ratings, scores } = await cliJson('rate', 'tables', round);
  expect(ratings).toBe(9);
  expect(scores).toMatchObject([
    {
      system: 'first',
      ratings: 6,
      informativeness: expect.closeTo((5 / 6 + 1 / 3) / 2),
      correctness: expect.closeTo((1 + 1 / 3) / 2),
      fluency: 0.5,
    },
    { system: 'second', ratings: 6, present: 0.5, informativeness: expect.closeTo(5 / 6), fluency: 1 },
  ]);
  for (const file of ['items.csv', 'ratings.csv']) expect(readFileSync(join(round, file), 'utf8')).toContain(",'=1+1");
});

test("the server gives out only its items' photos, and takes no answer from another origin's page", async () => {
  const { round, items, id } = await smallRound();
  const { url } = await server(0, 'rate', round);
  const status = (path, headers = {}) =>
    new Promise((resolve) =>
      get({ host: '127.0.0.1', port: new URL(url).port, path, headers }, (reply) => resolve(reply.resume().statusCode)),
    );
  expect(await status(`/photos/${items[0].photo}`)).toBe(200);
  for (const path of ['/round.json', '/photos/../round.json', '/photos/..%2F..%2Fsecret.txt', '/photos/'])
    expect(await status(path)).toBe(404);
  expect(await status('/', { host: 'example.org' })).toBe(403);

  const body = JSON.stringify({ round: id, rater: 'rater-1', item: items[0].id, present: 0 });
  const post = async (origin) => (await fetch(`${url}answer`, { method: 'POST', body, headers: { origin } })).status;
  expect([await post('http://127.0.0.1:1'), await post('null')]).toEqual([403, 403]);
  expect((await cliJson('rate', 'tables', round)).ratings).toBe(0);
  expect(await post(new URL(url).origin)).toBe(200);
});

test('answers from another round, second copies and values off the scale are named, and the rest count once', async () => {
  const [{ folder, round, items }, other] = [await smallRound(), await smallRound()];
  const file = join(folder, 'crowd.csv');
  const rows = [
    `${items[0].id};w1;Yes;0,5;1;1`,
    `${other.items[0].id};w1;1;1;1;1`,
    `${items[1].id};w1;1;2;1;1`,
    `${items[0].id};w1;1;0.5;1;1`,
    `${items[0].id};w1;no;;;`,
  ];
  writeFileSync(file, ['Input.item;WorkerId;Present;Informativeness;Correctness;Fluency', ...rows].join('\r\n'));
  const { status, stdout, stderr } = await cli('rate', 'import', round, file);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/1 added; 1 are second copies.*3 refused/)]);
  expect(stderr).toMatch(
    /line 3: .*another round\n.*line 4: informativeness is "2"; its scale is 0, 0.5, 1\n.*line 6: w1 has already answered/,
  );

  appendFileSync(join(round, 'answers.jsonl'), '{"item": "item-');
  writeFileSync(file, `item,rater,present\n${items[1].id},w2,0\n`);
  await cliJson('rate', 'import', round, file);
  const tables = await cli('rate', 'tables', round);
  expect([tables.stdout, tables.stderr]).toEqual([
    expect.stringContaining('2 of 9 ratings'),
    expect.stringMatching(/line 2 is not counted: it is cut short/),
  ]);
  expect(await cliJson('rate', 'import', round, join(round, 'ratings.csv'))).toMatchObject([
    { added: 0, copies: 2, refused: [] },
  ]);
});

test("ratings fill the human columns of a study's tables, and outlast a rerun but not other captions", async () => {
  temporaryCache();
  const rows = [{ corpus: 'sentences', variant: ['output = T', 'T'] }];
  const tables = {
    'table-4': { rows, human: ['test'] },
    'table-5': { rows: [{ ...rows[0], variant: 'T', test: 'test' }], human: ['test'] },
  };
  const folder = temporaryFolder({ 'mine.json': JSON.stringify(quickFile({ tables })) });
  const [study, out, round] = ['mine.json', 'out', 'round'].map((name) => join(folder, name));
  const column = (table, name) => readCsv(join(out, `${table}.csv`)).map((row) => row[name]);
  await cliJson('study', study, '--out', out);
  expect([column('table-4', 'test_human'), column('table-5', 'fluency')]).toEqual([
    ['not rated', 'not rated'],
    ['not rated'],
  ]);

  await cliJson('rate', 'new', round, '--study', study, '--results', out, '--system', 'sentences T', '--sample', '3');
  const { items } = JSON.parse(readFileSync(join(round, 'round.json'), 'utf8'));
  const answers = items.flatMap(({ id }, index) => ['a', 'b'].map((rater) => `${id},${rater},1,0.5,${index % 2},1`));
  writeFileSync(
    join(folder, 'answers.csv'),
    ['item,rater,present,informativeness,correctness,fluency', ...answers].join('\n'),
  );
  await cliJson('rate', 'import', round, join(folder, 'answers.csv'));
  await cliJson('rate', 'tables', round, '--results', out);
  const filled = () => [
    column('table-4', 'test_human'),
    ...['informativeness', 'informativeness_low', 'correctness_alpha'].map((name) => column('table-5', name)),
  ];
  expect(filled()).toEqual([['not rated', expect.any(Number)], [0.5], [0.5], [1]]);
  expect(readFileSync(join(out, 'table-5.md'), 'utf8')).toContain('0.500 [0.500, 0.500]');
  const before = filled();
  await cliJson('study', study, '--out', out);
  expect(filled()).toEqual(before);

  writeFileSync(study, JSON.stringify(quickFile({ tables, decoding: { minLength: 6, maxLength: 6 } })));
  await cliJson('study', study, '--out', out);
  expect(column('table-5', 'informativeness')).toEqual(['not rated']);
  expect((await cli('rate', 'tables', round, '--results', out)).stderr).toMatch(/not those that were rated/);
});
