/** A study as Slurm jobs: an array for each step, each waiting for the one before, and last the tables. */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UserError } from '../../src/io/errors';
import { cachePath } from '../../src/io/paths';
import { runsOfStep, runStep, type Step, STEPS } from '../../src/study/steps';
import type { Study } from '../../src/study/types';
import { requestOf, type SlurmFlags, type Stage } from './slurm-flags';
import { marksOf } from './slurm-marks';
import { studyOptions } from './study-output';

export interface SlurmJob {
  name: string;
  sbatch: string[];
  script: string;
  /** Slurm's, or in a dry run a stand-in. */
  id: string;
  /** Where Slurm names the cluster that took the job. */
  cluster?: string;
}

const STAGE_OF: Record<Step | 'tables', Stage> = {
  extract: 'extract',
  train: 'train',
  'train-best': 'train',
  tables: 'tables',
};

/** A task whose time limit is too short for any progress must not go round for ever. */
const MOST_REQUEUES = 100;

/** Just under what Slurm, by default, gives a task that it has told to end. */
const GRACE_MS = 28_000;

/** One word for a POSIX shell. */
export const quoted = (word: string): string =>
  /^[\w=:,./%+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * Slurm sends USR1 to the shell shortly before the time limit. A requeue then sends TERM to all, on which the task saves
 * its state; the shell must outlive that, or the task is killed at once. An array's own id would requeue all its tasks.
 */
function scriptOf(command: string, isArray: boolean, device?: string): string {
  const id = isArray ? '${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID' : '$SLURM_JOB_ID';
  return `#!/bin/sh
export GUIDED_CAPTIONING_CACHE=${quoted(cachePath())}${device ? ` GUIDED_CAPTIONING_DEVICE=${device}` : ''}
export TF_NUM_INTRAOP_THREADS="\${TF_NUM_INTRAOP_THREADS:-\${SLURM_CPUS_PER_TASK:-0}}"
trap '[ "\${SLURM_RESTART_COUNT:-0}" -lt ${MOST_REQUEUES} ] && scontrol requeue "${id}"' USR1
trap : TERM
${command} &
while wait $!; status=$?; kill -0 $! 2>/dev/null; do :; done
exit $status
`;
}

function submit(args: string[], script: string): Pick<SlurmJob, 'id' | 'cluster'> {
  const { status, error, stdout, stderr } = spawnSync('sbatch', args, { input: script, encoding: 'utf8' });
  if (error && !stderr)
    throw new UserError(`sbatch cannot be run here (${error.message}). --dry-run prints the jobs without it.`);
  const [, id, cluster] = /^(\d+)(?:;(\S+))?$/m.exec(stdout) ?? []; // A site's wrapper may print more.
  if (status !== 0 || !id) throw new UserError(`sbatch refused ${args[1]}: ${stderr.trim() || stdout.trim()}`);
  return { id, cluster };
}

/** `source` is the study's name, or its file's full path. Tasks that are done are not submitted. */
export function submitStudy(study: Study, source: string, flags: SlurmFlags, onSubmit: (job: SlurmJob) => void): void {
  const { table: tables, retrain, shards, atOnce, dryRun } = flags;
  const [out, logs, marks] = [resolve(flags.out), resolve(flags.out, 'slurm'), marksOf(study, flags)];
  const command = [
    ...[process.execPath, join(__dirname, 'main.js'), 'study', source, `--data=${study.data}`, `--out=${out}`],
    ...(tables ?? []).map((table) => `--table=${table}`),
    ...(retrain ? ['--retrain'] : []),
  ];
  if (!dryRun) mkdirSync(logs, { recursive: true });
  let before: Pick<SlurmJob, 'id' | 'cluster'> | undefined;
  const add = (name: Step | 'tables', tasks?: { todo: number[]; parts: number }): void => {
    const { options, device } = requestOf(flags, STAGE_OF[name]);
    const sbatch = [
      '--parsable',
      `--job-name=${study.name}-${name}`,
      `--output=${join(logs.replaceAll('%', '%%'), `${name}-${tasks ? '%A_%a' : '%j'}.log`)}`,
      ...['--open-mode=append', '--requeue', '--signal=B:USR1@60'],
      ...(tasks ? [`--array=${tasks.todo.join(',')}${atOnce ? `%${atOnce}` : ''}`] : []),
      ...(before ? [`--dependency=afterok:${before.id}`, '--kill-on-invalid-dep=yes'] : []),
      ...options,
      // An id means something only on its own cluster, so this comes after any list that the user gave.
      ...(before?.cluster ? [`--clusters=${before.cluster}`] : []),
    ];
    const part = tasks ? ` --step=${name} --part="$SLURM_ARRAY_TASK_ID/${tasks.parts}"` : '';
    const script = scriptOf(command.map(quoted).join(' ') + part, !!tasks, device);
    before = dryRun ? { id: `ID_OF_${name}` } : submit(sbatch, script);
    onSubmit({ name, sbatch, script, ...before });
  };

  for (const step of STEPS) {
    const parts = step === 'extract' ? shards : runsOfStep(study, step, { tables }).length;
    const all = Array.from({ length: parts }, (_, index) => index + 1);
    const todo = all.filter((part) => (retrain && step !== 'extract') || !marks.isDone(step, [part, parts]));
    if (todo.length > 0) add(step, { todo, parts });
  }
  add('tables');
}

/** One task of an array. Told to end, it first saves where it is. */
export async function runTask(study: Study, step: Step, part: [number, number], flags: SlurmFlags): Promise<void> {
  const [started, marks, stop] = [Date.now(), marksOf(study, flags), new AbortController()];
  // With `once`, the locks' own listener would find itself alone, and end the process.
  process.on('SIGTERM', () => {
    stop.abort(new UserError('The task was stopped. Run again, it goes on where it was.'));
    setTimeout(() => process.exit(1), GRACE_MS).unref();
  });
  const runs = await runStep(study, step, part, { ...studyOptions(study, flags), signal: stop.signal });
  const folders = runs.map(({ folder, reused }) => (reused ? resolve(flags.out, 'runs') : folder));
  await marks.save(step, part, { started, results: [...folders, ...[cachePath('features')].filter(existsSync)] });
}
