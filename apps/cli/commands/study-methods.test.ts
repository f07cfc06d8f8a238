/** A user's own methods, and the child processes, which only the compiled program can show. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { temporaryFolder } from '../../../src/corpus/miniatures.fixture';
import { packagePath } from '../../../src/io/paths';
import { readResults } from '../../../src/study/saved-results';
import { captionTable, QUICK, temporaryCache } from '../../../src/study/study.fixture';
import { cli } from '../cli.fixture';

const KIT = packagePath('dist', 'src', 'index.js');
const MODULES = {
  'mine.mjs': `import kit from ${JSON.stringify(pathToFileURL(KIT))};
    const { tf, defineModel, createModel } = kit;
    export const doubled = (model, batch) => tf.mul(model.loss(batch), 2);
    export const broken = () => { throw new Error('my objective is broken'); };
    export async function bigram(data, options) {
      const { tokenizer } = await createModel(data, options);
      const table = tf.variable(tf.zeros([1, 1, tokenizer.pieces.length]));
      return defineModel({ tokenizer, weights: { table }, logits: ({ labels }) => tf.tile(table, [...labels.shape, 1]) });
    }`,
  'mine.cjs': `module.exports = {
    short: (example) => ({ ...example, caption: example.guide }),
    onlyX: (logProbabilities) => logProbabilities.forEach((_, id) => (logProbabilities[id] = id === 123 ? 0 : -50)),
    letters: { name: 'Letters', score: ({ caption }) => caption.length },
  };`,
};

function studyArguments(rows, metrics = ['cider']) {
  const content = {
    ...{ ...QUICK, modules: Object.keys(MODULES), corpora: { mine: { path: 'mine.csv' } } },
    tables: { scores: { metrics, rows: rows.map((row) => ({ corpus: 'mine', variant: 'T', ...row })) } },
  };
  const folder = temporaryFolder({ ...MODULES, 'mine.csv': captionTable(30, 10), 's.json': JSON.stringify(content) });
  return ['study', join(folder, 's.json'), '--json', '--out', join(folder, 'out')];
}

test("a study file reaches a user's methods, in an ES module and in CommonJS; two processes give what one does", async () => {
  const rows = [
    { name: 'plain' },
    { name: 'objective', training: { objective: 'doubled' } },
    { name: 'map', training: { map: 'short' } },
    { name: 'freeze', training: { freeze: 'decoder' } },
    { name: 'precision', training: { precision: 'bfloat16' } },
    { name: 'create', model: { create: 'bigram' } },
    { name: 'built in', training: { objective: 'self-critical' } },
    { name: 'adjust', decoding: { adjust: 'onlyX' } },
  ];
  const made = [];
  for (const processes of ['1', '2']) {
    temporaryCache();
    const args = studyArguments(rows, ['cider', 'letters']);
    const { status, stdout, stderr } = await cli(...args, '--processes', processes);
    expect(status, stderr).toBe(0);
    expect(stderr.match(/step 4, loss/g)).toHaveLength(7);
    expect(stderr.includes('7 runs, in 2 processes')).toBe(processes === '2');
    made.push({ tables: JSON.parse(stdout).tables, curves: readResults(args.at(-1)).curves });
  }
  expect(made[1]).toEqual(made[0]);

  const [plain, objective, map, freeze, precision, create, critical] = Object.values(made[0].curves).map(
    ([first]) => first,
  );
  expect(objective.loss).toBeCloseTo(2 * plain.loss, 3);
  expect(Math.abs(critical.loss)).toBeLessThan(plain.loss / 2); // Its rewards lie on both sides of the baseline.
  expect(map.loss).not.toBe(plain.loss);
  expect([freeze.loss, freeze.gradientNorm < plain.gradientNorm]).toEqual([plain.loss, true]);
  expect(precision.loss).toBeCloseTo(plain.loss, 1);
  expect(Math.exp(create.loss)).toBeCloseTo(Math.round(Math.exp(create.loss)), 1); // It starts with equal odds.
  expect(made[0].tables.scores.at(-1)).toMatchObject({ name: 'adjust', Letters: QUICK.decoding.maxLength });
});

test("a child's error reaches the user", async () => {
  temporaryCache();
  const args = studyArguments([{ training: { objective: 'broken' }, seeds: 2 }]);
  expect(await cli(...args, '--processes', '2')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/in 2 processes[^]*my objective is broken/),
  });
});

test('children end when their parent is killed', async () => {
  temporaryCache();
  vi.stubEnv('TF_NUM_INTRAOP_THREADS', '1');
  const args = studyArguments([{ training: { steps: 1e7, evaluations: 1e7, patience: 1e7 }, seeds: 2 }]);
  const parent = spawn(process.execPath, [packagePath('dist', 'apps', 'cli', 'main.js'), ...args, '--processes', '2']);
  parent.stderr.on('data', (text) => /step \d+, loss/.test(text) && parent.kill('SIGKILL'));
  // The children share this pipe, so it closes only when the last of them has ended.
  expect(await once(parent, 'close')).toEqual([null, 'SIGKILL']);
});
