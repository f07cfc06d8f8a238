/** A study as Slurm jobs: an array for each step, each waiting for the one before, and last the tables. */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UserError } from '../../src/io/errors';
import { fingerprint } from '../../src/io/fingerprint';
import { cachePath } from '../../src/io/paths';
import { runsOfStep, type Step, STEPS } from '../../src/study/steps';
import type { Study } from '../../src/study/types';

export interface SlurmFlags {
  out: string;
  table?: string[];
  retrain?: boolean;
  partition?: string;
  gpus?: number;
  time?: string;
  sbatch?: string[];
  shards: number;
  dryRun?: boolean;
}

export interface SlurmJob {
  name: string;
  sbatch: string[];
  script: string;
  /** Slurm's, or in a dry run a stand-in. */
  id: string;
}

/** One word for a POSIX shell. */
export const quoted = (word: string): string =>
  /^[\w=:,./%+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** The file that a task leaves when it has ended well. */
export function doneMark(
  study: Study,
  tables: string[] | undefined,
  step: Step,
  [part, parts]: [number, number],
): string {
  return cachePath('tasks', fingerprint([study, tables ?? null]), `${step}-${part}-of-${parts}`);
}

function submit(args: string[], script: string): string {
  const { status, error, stdout, stderr } = spawnSync('sbatch', args, { input: script, encoding: 'utf8' });
  if (error && !stderr)
    throw new UserError(`sbatch cannot be run here (${error.message}). --dry-run prints the jobs without it.`);
  if (status !== 0) throw new UserError(`sbatch refused ${args[1]}: ${stderr.trim()}`);
  return stdout.trim().split(';')[0];
}

/** `source` is the study's name, or its file's full path. Tasks that have ended well before are not submitted. */
export function submitStudy(study: Study, source: string, flags: SlurmFlags, onSubmit: (job: SlurmJob) => void): void {
  const { table: tables, retrain, partition, gpus, time, sbatch = [], shards, dryRun } = flags;
  const logs = resolve(flags.out, 'slurm');
  const command = [
    ...[
      process.execPath,
      join(__dirname, 'main.js'),
      'study',
      source,
      `--data=${study.data}`,
      `--out=${resolve(flags.out)}`,
    ],
    ...(tables ?? []).map((table) => `--table=${table}`),
    ...(retrain ? ['--retrain'] : []),
  ];
  if (!dryRun) mkdirSync(logs, { recursive: true });
  let before: string | undefined;
  const add = (name: string, tasks?: { todo: number[]; parts: number }): void => {
    const onGpu = Boolean(tasks && gpus);
    const args = [
      '--parsable',
      `--job-name=${study.name}-${name}`,
      `--output=${join(logs.replaceAll('%', '%%'), `${name}-${tasks ? '%A_%a' : '%j'}.log`)}`,
      ...(tasks ? [`--array=${tasks.todo.join(',')}`] : []),
      ...(before ? [`--dependency=afterok:${before}`, '--kill-on-invalid-dep=yes'] : []),
      ...(partition ? [`--partition=${partition}`] : []),
      ...(time ? [`--time=${time}`] : []),
      ...(onGpu ? [`--gres=gpu:${gpus}`] : []),
      ...sbatch,
    ];
    const script = [
      '#!/bin/sh',
      `export GUIDED_CAPTIONING_CACHE=${quoted(cachePath())}`,
      ...(onGpu ? ['export GUIDED_CAPTIONING_DEVICE=gpu'] : []),
      `exec ${command.map(quoted).join(' ')}${tasks ? ` --step=${name} --part="$SLURM_ARRAY_TASK_ID/${tasks.parts}"` : ''}`,
      '',
    ].join('\n');
    before = dryRun ? `ID_OF_${name}` : submit(args, script);
    onSubmit({ name, sbatch: args, script, id: before });
  };

  for (const step of STEPS) {
    const parts = step === 'extract' ? shards : runsOfStep(study, step, { tables }).length;
    const all = Array.from({ length: parts }, (_, index) => index + 1);
    const todo = all.filter(
      (part) => (retrain && step !== 'extract') || !existsSync(doneMark(study, tables, step, [part, parts])),
    );
    if (todo.length > 0) add(step, { todo, parts });
  }
  add('tables');
}
