import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { readCsv, toCsv } from '../../src/io/csv';
import { quickFile, temporaryCache } from '../../src/study/study.fixture';
import { cli, cliJson, server } from '../cli/cli.fixture';
import { addAnswers } from './answers';
import { openRound, plainCaption } from './round';
import { smallRound } from './round.fixture';

const TOP_MARKS = { present: 1, informativeness: 1, correctness: 1, fluency: 1 };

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

test('files of one name are two systems, in one style, and their repeated and empty rows are named', async () => {
  const { systems, items, warnings } = await smallRound({
    'ours/captions.csv': 'image,guide,caption\ncat.jpg,cat,a cat\ncoffee.jpg,cup,"a cup , full ."\ncat.jpg,cat,a cat\n',
    'theirs/captions.csv': 'image,guide,caption\ncat.jpg,Cat,A cat.\ncoffee.jpg,Cup,\n',
    'apart.csv': 'image,guide,caption\ncat.jpg,eye,A green eye!\ncoffee.jpg,spoon,A spoon.\n',
  });
  expect(systems.map(({ system, items }) => [system, items.length])).toEqual([
    ['ours/captions', 2],
    ['theirs/captions', 2],
    ['apart', 2],
  ]);
  expect(items.map(({ guide, caption }) => `${guide}: ${caption}`).sort()).toEqual([
    'cat: a cat',
    'cup: ',
    'cup: a cup, full',
    'eye: a green eye',
    'spoon: a spoon',
  ]);
  expect(warnings.trim().split('\n')).toEqual([
    expect.stringMatching(/"apart" has no guide in common/),
    expect.stringMatching(/ours.captions.csv line 4: .* is repeated/),
    expect.stringMatching(/theirs.captions.csv line 3: .* is empty/),
  ]);
});

test.each([
  ["The dog 's ball ( red ) , 2.5 m away .", "the dog's ball (red), 2.5 m away"],
  ['The dog’s  ball.\n', "the dog's ball"],
  ['A .22 rifle...', 'a .22 rifle'],
])('%j is shown as %j', (caption, plain) => expect(plainCaption(caption)).toBe(plain));

test('progress is told for each rater, and a surplus on one item makes up for no other', async () => {
  const { folder, round, items } = await smallRound();
  const rows = [...['w1', 'w2', 'w3', 'w4', 'Rater-1'].map((rater) => [0, rater]), [1, 'w1']];
  const file = join(folder, 'crowd.csv');
  writeFileSync(file, toCsv(rows.map(([item, rater]) => ({ item: items[item].id, rater, present: 0 }))));
  expect((await cli('rate', 'import', round, file)).stdout).toMatch(
    /4 of 9 ratings are in, and 2 beyond.*\n +rater-1 +1 of 3\n +rater-2 +0 of 3\n.*\n +w1 +2, with no items/,
  );
  expect(await cliJson('rate', 'tables', round)).toMatchObject({ ratings: 6, wanted: 9, missing: 5 });
  const wrong = await cli('rate', 'tables', round, '--results', join(folder, 'no such folder'));
  expect([wrong.status, wrong.stderr]).toEqual([1, expect.stringMatching(/no such folder holds no study's results/)]);
});

test("Mechanical Turk's results count in each of their forms, and rejected work does not, even once imported", async () => {
  const { folder, round, items } = await smallRound();
  const file = join(folder, 'Batch_1_batch_results.csv');
  async function imported(...assignments) {
    const rows = assignments.map(([WorkerId, AssignmentStatus, answers, Reject]) => ({
      WorkerId,
      AssignmentStatus,
      'Input.item': items[0].id,
      ...answers,
      Approve: '',
      Reject,
    }));
    // Its rows end before the last two columns, until a reviewer fills them.
    writeFileSync(file, toCsv(rows).replace(/,,$/gm, ''));
    const [merged] = await cliJson('rate', 'import', round, file);
    return merged;
  }
  const task = (outputs) => ({ 'Answer.taskAnswers': JSON.stringify([outputs]) });
  const absent = task({ present: { yes: false, no: true } });
  const whole = task({
    present: { 1: true, 0: false },
    informativeness: '0.5',
    correctness: { label: 'Correct' },
    fluency: { not_fluent: true, fluent: false },
  });
  expect(
    await imported(
      ['A1', 'Approved', whole],
      ['A2', 'Submitted', absent],
      ['A3', 'Rejected', task({})],
      ['A4', 'Submitted', whole, 'Too quick'],
    ),
  ).toMatchObject({ added: 2, rejected: 2, refused: [] });
  expect(await imported(['A1', 'Approved', whole], ['A2', 'Rejected', absent])).toMatchObject({
    copies: 1,
    rejected: 1,
  });
  const spread = {
    'Answer.present.yes': 'true',
    'Answer.present.no': 'false',
    'Answer.informativeness.0.5': 'TRUE',
    'Answer.correctness.label': 'Correct',
    'Answer.fluency.Not fluent': 'true',
  };
  expect(await imported(['A5', 'Approved', spread])).toMatchObject({ added: 1 });
  expect((await cliJson('rate', 'tables', round)).scores).toContainEqual(
    expect.objectContaining({ ratings: 2, present: 1, informativeness: 0.5, correctness: 1, fluency: 0 }),
  );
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
  const mark = `${2 * items.length} of ${3 * items.length} ratings`;
  expect([column('table-4', 'test_human_partial'), column('table-5', 'human_partial')]).toEqual([
    [undefined, mark],
    [mark],
  ]);

  const rate = (folder, ids) =>
    addAnswers(
      folder,
      ids.map((item) => ({ item, rater: 'c', ...TOP_MARKS })),
    );
  rate(
    round,
    items.map(({ id }) => id),
  );
  await cliJson('rate', 'tables', round, '--results', out);
  const finished = readFileSync(join(out, 'table-5.md'), 'utf8');
  expect(finished).not.toMatch(/partial/);
  const second = join(folder, 'second');
  await cliJson('rate', 'new', second, '--study', study, '--results', out, '--system', 'sentences T', '--sample', '3');
  rate(second, [(await openRound(second)).items[0].id]);
  expect((await cli('rate', 'tables', second, '--results', out)).stderr).toMatch(/has only 1 of \d+ ratings/);
  expect(readFileSync(join(out, 'table-5.md'), 'utf8')).toBe(finished);
  await cliJson('rate', 'tables', second, '--results', out, '--replace');
  expect(column('table-5', 'human_partial')).toEqual([`1 of ${3 * items.length} ratings`]);

  writeFileSync(study, JSON.stringify(quickFile({ tables, decoding: { minLength: 6, maxLength: 6 } })));
  await cliJson('study', study, '--out', out);
  expect(column('table-5', 'informativeness')).toEqual(['not rated']);
  expect((await cli('rate', 'tables', round, '--results', out)).stderr).toMatch(/not those that were rated/);
});
