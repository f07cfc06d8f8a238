import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../../src/corpus/miniatures.fixture';
import { quickFile, temporaryCache } from '../../../src/study/study.fixture';
import { cli, cliJson } from '../cli.fixture';

function studyFile(rows) {
  const name = "Ada's $study.json";
  const folder = temporaryFolder({ [name]: JSON.stringify(quickFile({ tables: { scores: { rows } } })) });
  return { file: join(folder, name), out: join(folder, 'out') };
}

test('two processes on one cache and one results folder train each run once, and agree', async () => {
  temporaryCache();
  const { file, out } = studyFile([{ corpus: 'sentences', variant: ['T', 'G', 'T+G'] }]);
  const both = await Promise.all([0, 1].map(() => cli('study', file, '--out', out, '--json')));
  expect(both.map(({ status }) => status)).toEqual([0, 0]);
  expect(both[0].stdout).toBe(both[1].stdout);
  expect(both.flatMap(({ stderr }) => stderr.match(/step 4, loss/g) ?? [])).toHaveLength(3);
  expect(JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8')).tables.scores.runs).toHaveLength(3);
});

test.skipIf(process.platform === 'win32')(
  "Slurm's scripts make the tables, and a task that is done is not submitted again",
  async () => {
    temporaryCache();
    const { file, out } = studyFile([
      { corpus: 'sentences', variant: ['T', 'G'] },
      { corpus: 'sentences', variant: 'best', guides: 'any' },
    ]);
    const jobs = async (...flags) =>
      (await cliJson('study', file, '--out', out, '--dry-run', '--shards', '1', ...flags)).jobs;
    const arrays = (list) =>
      list.map(({ name, sbatch }) =>
        [name, ...sbatch.filter((flag) => /^--(array|dependency|gres)/.test(flag))].join(' '),
      );
    const run = ({ script }, task = 1) =>
      execFileSync('sh', { input: script, env: { ...process.env, SLURM_ARRAY_TASK_ID: String(task) }, stdio: 'pipe' });
    expect(arrays(await jobs('--gpus', '1'))).toEqual([
      'extract --array=1 --gres=gpu:1',
      'train --array=1,2 --dependency=afterok:ID_OF_extract --gres=gpu:1',
      'train-best --array=1 --dependency=afterok:ID_OF_train --gres=gpu:1',
      'tables --dependency=afterok:ID_OF_train-best',
    ]);

    const [extract, train] = await jobs();
    run(extract);
    run(train, 2);
    const again = await jobs();
    expect(arrays(again).slice(0, 2)).toEqual([
      'train --array=1',
      'train-best --array=1 --dependency=afterok:ID_OF_train',
    ]);
    for (const job of again) run(job);
    expect(readFileSync(join(out, 'scores.csv'), 'utf8').trim().split('\n')).toHaveLength(4);
  },
);
