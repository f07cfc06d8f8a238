import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Command } from 'commander';
import { beforeEach, expect, test, vi } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { quickFile, quickStudy, temporaryCache } from '../../src/study/study.fixture';
import { cli, cliJson } from './cli.fixture';
import { submitStudy } from './slurm';
import { defineSlurmFlags } from './slurm-flags';
import { marksOf } from './slurm-marks';

let bin;

/** Stand-ins for Slurm's programs, on a cluster whose partition `small` has two cores. */
beforeEach(() => {
  temporaryCache();
  const programs = {
    sbatch: 'cat >/dev/null; echo "Welcome to the cluster"; echo "41;north"',
    sinfo: 'case "$*" in *small*) echo 2 7000;; *) echo 8 32000; echo 64 512000;; esac',
    scontrol: 'echo "$@" > "$(dirname "$0")/called"; kill -TERM 0',
  };
  bin = temporaryFolder(
    Object.fromEntries(Object.entries(programs).map(([name, text]) => [name, `#!/bin/sh\n${text}\n`])),
  );
  for (const name of Object.keys(programs)) chmodSync(join(bin, name), 0o755);
  vi.stubEnv('PATH', bin + delimiter + process.env.PATH);
});

async function submitted(line) {
  const command = defineSlurmFlags(new Command().exitOverride().configureOutput({ writeErr() {} }));
  const jobs = [];
  const flags = { ...command.parse(line.split(' '), { from: 'user' }).opts(), out: join(bin, 'out') };
  submitStudy(await quickStudy(), 'quick.json', flags, (job) => jobs.push(job));
  return jobs;
}

const options = (jobs, names) => jobs.map(({ sbatch }) => sbatch.filter((each) => names.test(each)).join(' '));

test('each stage asks for its own resources, and the tables keep off the GPU partition', async () => {
  const line =
    '--partition gpu --gpus 1 --cpus extract=16 --cpus 6 --memory train=64G --sbatch train=--constraint=a100';
  expect(options(await submitted(line), /^--(partition|gres|cpus|mem|constraint)/)).toEqual([
    '--partition=gpu --gres=gpu:1 --cpus-per-task=16 --mem=16384M',
    '--partition=gpu --gres=gpu:1 --cpus-per-task=6 --mem=64G --constraint=a100',
    '--cpus-per-task=6 --mem=16384M',
  ]);
});

test("the usual request fits a small node, and gives way to the user's own", async () => {
  const jobs = await submitted('--partition small --sbatch tables=--mem-per-cpu=1G');
  expect(options(jobs, /^--(partition|cpus|mem)/).slice(1)).toEqual([
    '--partition=small --cpus-per-task=2 --mem=7000M',
    '--partition=small --cpus-per-task=2 --mem-per-cpu=1G',
  ]);
});

test('arrays are throttled, and later jobs go to the cluster that took the first', async () => {
  const jobs = await submitted('--at-once 2 --sbatch=--clusters=south,north');
  expect(jobs[0]).toMatchObject({ id: '41', cluster: 'north' });
  expect(options(jobs, /^--(array|dependency|clusters)/).slice(0, 2)).toEqual([
    '--array=1,2,3,4%2 --clusters=south,north',
    '--array=1%2 --dependency=afterok:41 --clusters=south,north --clusters=north',
  ]);
});

test.each([
  ['--gpus 4', /--gpus 1 --at-once 4/],
  ['--cpus trian=4', /Did you mean "train"/],
  ['--memory 32', /such as 32G/],
])('%s is refused', (line, advice) => expect(submitted(line)).rejects.toThrow(advice));

test('a dry run names the corpora that are absent', async () => {
  expect(await cli('study', 'paper-pilot', '--dry-run', '--data', bin)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('visual-genome (corpus "vg")'),
  });
});

test('near its time limit a task requeues itself alone, saves its state, and goes on from there', async () => {
  const file = join(bin, 'study.json');
  const { training } = quickFile();
  writeFileSync(
    file,
    JSON.stringify(quickFile({ training: { ...training, steps: 30, evaluations: 10, patience: 10 } })),
  );
  const train = async () => (await cliJson('study', file, '--out', join(bin, 'out'), '--dry-run')).jobs[1];
  const { script } = await train();
  async function run(onReport?) {
    const env = { ...process.env, SLURM_ARRAY_JOB_ID: '41', SLURM_ARRAY_TASK_ID: '1' };
    const task = spawn('sh', ['-c', script], { env, detached: true }); // The stand-in's signal stays in this group.
    let log = '';
    task.stderr.on('data', (text) => /step 3,/.test((log += text)) && (onReport?.(task), (onReport = undefined)));
    return { status: (await once(task, 'close'))[0], log };
  }
  expect(await run((task) => task.kill('SIGUSR1'))).toEqual({ status: 1, log: expect.stringContaining('was stopped') });
  expect(readFileSync(join(bin, 'called'), 'utf8')).toBe('requeue 41_1\n');
  expect((await train()).name).toBe('train');
  const { status, log } = await run();
  expect([status, log.includes('step 3,'), log.includes('step 30,')]).toEqual([0, false, true]);
  expect((await train()).name).toBe('tables');
});

test.each([
  ['a caption is added', false, (at) => appendFileSync(at('captions.csv'), 'b.jpg,a cat\n')],
  ['a photo is changed', false, (at) => writeFileSync(at('images/a.jpg'), 'other')],
  ['a photo is replaced by an older file', false, (at) => renameSync(at('older'), at('images/a.jpg'))],
  ['a photo is removed', false, (at) => rmSync(at('images/a.jpg'))],
  ["the features' ids are changed", false, (at) => writeFileSync(at('g.ids.txt'), 'b.jpg')],
  ['its run is deleted', false, (at) => rmSync(at('run'), { recursive: true })],
  [
    'notes and results are written beside the corpus',
    true,
    (at) => ['notes.txt', 'out/plot.png'].map((name) => writeFileSync(at(name), '')),
  ],
])('after %s, that a task is done is %s', async (_, stillDone, change) => {
  const names = ['captions.csv', 'images/a.jpg', 'images/b.jpg', 'older', 'g.npy', 'g.ids.txt', 'run/run.json'];
  const folder = temporaryFolder(Object.fromEntries(names.map((name) => [name, name])));
  const at = (name) => join(folder, name);
  mkdirSync(at('out'));
  const study = await quickStudy(
    { corpora: { sentences: { path: 'captions.csv' } }, features: { G: { file: 'g.npy' } } },
    folder,
  );
  const marks = () => marksOf(study, { out: at('out') });
  await marks().save('train', [1, 1], { started: Date.now() + 1, results: [at('run')] });
  expect(marks().isDone('train', [1, 1])).toBe(true);
  await setTimeout(30); // The clock of a file system moves in ticks.
  change(at);
  expect(marks().isDone('train', [1, 1])).toBe(stillDone);
});
