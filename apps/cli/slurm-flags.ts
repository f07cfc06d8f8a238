/** What each stage of a study asks Slurm for. A flag's value is for every stage, or as `stage=value` for one. */
import { spawnSync } from 'node:child_process';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { notAmong } from '../../src/io/arguments';
import { wholeNumber } from './arguments';

const STAGES = ['extract', 'train', 'tables'] as const;
export type Stage = (typeof STAGES)[number];
type ByStage = { stage?: Stage; value: string }[];

export interface SlurmFlags extends Partial<
  Record<'partition' | 'gpus' | 'cpus' | 'memory' | 'time' | 'sbatch', ByStage>
> {
  out: string;
  table?: string[];
  retrain?: boolean;
  shards: number;
  atOnce?: number;
  dryRun?: boolean;
}

/** Slurm's own defaults are one CPU, and often too little memory for the paper's model. */
const USUAL = { cpus: 4, megabytes: 16_384 };

function byStage(form = /./, advice = 'Give a value.'): (text: string, earlier?: ByStage) => ByStage {
  return (text, earlier = []) => {
    const [, stage, value = text] = /^(\w[\w-]*)=(.*)$/s.exec(text) ?? [];
    if (stage && !STAGES.includes(stage as Stage))
      throw new InvalidArgumentError(`${notAmong(stage, STAGES, 'stage')}`);
    if (!form.test(value)) throw new InvalidArgumentError(advice);
    return [...earlier, { stage: stage as Stage | undefined, value }];
  };
}

export function defineSlurmFlags(command: Command): Command {
  const oneGpu = 'Give 0 or 1, since a run uses one GPU. To use four, pass --gpus 1 --at-once 4.';
  return command
    .optionsGroup('Slurm (to set one stage, write extract=, train= or tables= before the value):')
    .option('--slurm', 'submit the study as job arrays; submitting again redoes only what failed or has changed')
    .addOption(
      new Option('--dry-run', 'print the scripts and sbatch calls, and submit nothing').implies({ slurm: true }),
    )
    .option('--partition <name>', "with --gpus, a stage without one goes to the cluster's default", byStage())
    .option('--gpus <number>', '1 gives each task of extraction and training a GPU', byStage(/^[01]$/, oneGpu))
    .option('--cpus <number>', `for each task (default: ${USUAL.cpus})`, byStage(/^[1-9]\d*$/, 'Give a whole number.'))
    .option(
      '--memory <size>',
      `for each task (default: ${USUAL.megabytes / 1024}G)`,
      byStage(/^\d+[MGT]B?$/i, 'Give a size, such as 32G.'),
    )
    .option('--time <limit>', 'for each task, such as 12:00:00; one that meets it goes back into the queue', byStage())
    .option('--shards <number>', 'the tasks that share the extraction', wholeNumber(1, 1000), 4)
    .option('--at-once <number>', 'the most tasks that may run at the same time', wholeNumber(1, 100_000))
    .option('--sbatch <option>', 'a further option, as in --sbatch=--account=lab; may be repeated', byStage());
}

/** The usual request, or less where the partition's largest node has less. */
function usualIn(partition?: string): typeof USUAL {
  const args = ['--noheader', '--exact', '--format=%c %m', ...(partition ? [`--partition=${partition}`] : [])];
  const nodes = [...(spawnSync('sinfo', args, { encoding: 'utf8' }).stdout ?? '').matchAll(/^(\d+) (\d+)/gm)];
  const most = (column: number): number => Math.max(0, ...nodes.map((node) => Number(node[column]))) || Infinity;
  return { cpus: Math.min(USUAL.cpus, most(1)), megabytes: Math.min(USUAL.megabytes, most(2)) };
}

/** The stage's options for sbatch, and the device that its tasks must use, if the flags decide that. */
export function requestOf(flags: SlurmFlags, stage: Stage): { options: string[]; device?: 'cpu' | 'gpu' } {
  const valuesOf = (given: ByStage = [], shared = true): string[] =>
    [...(shared ? [undefined] : []), stage].flatMap((each) =>
      given.flatMap((one) => (one.stage === each ? one.value : [])),
    );
  const onGpu = valuesOf(flags.gpus, stage !== 'tables').at(-1) === '1';
  const othersOnGpu = !onGpu && Boolean(flags.gpus?.some(({ value }) => value === '1'));
  const partition = valuesOf(flags.partition, !othersOnGpu).at(-1);
  const [[cpus], [memory], [time]] = [flags.cpus, flags.memory, flags.time].map((given) => valuesOf(given).slice(-1));
  const [further, usual] = [valuesOf(flags.sbatch), usualIn(partition)];
  // sbatch refuses --mem beside --mem-per-cpu, and --cpus-per-task beside --cpus-per-gpu.
  const unless = (start: string, option: string): string[] =>
    further.some((each) => each.startsWith(start)) ? [] : [option];
  const options = [
    ...(partition ? [`--partition=${partition}`] : []),
    ...(time ? [`--time=${time}`] : []),
    ...(onGpu ? ['--gres=gpu:1'] : []),
    ...unless('--cpus-per', `--cpus-per-task=${cpus ?? usual.cpus}`),
    ...unless('--mem-per', `--mem=${memory ?? `${usual.megabytes}M`}`),
    ...further,
  ];
  return { options, device: onGpu ? 'gpu' : othersOnGpu ? 'cpu' : undefined };
}
