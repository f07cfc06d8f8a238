import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { UserError } from '../../../src/io/errors';

import { requireCorpora } from '../../../src/study/corpora';
import { loadStudy } from '../../../src/study/load';
import { needsOf } from '../../../src/study/needs';
import { type Plan, planStudy } from '../../../src/study/plan';
import { askedOf } from '../../../src/study/rows';
import { chosenTables, runStudy } from '../../../src/study/run-study';
import { besideCommitted, readResults } from '../../../src/study/saved-results';
import { runNamed, type Step, STEPS } from '../../../src/study/steps';
import type { Study } from '../../../src/study/types';
import { ready } from '../../../src/tensor/backend';
import { partIn, repeated, wholeNumber } from '../arguments';
import { columns, note, printResult } from '../output';
import { quoted, runTask, type SlurmJob, submitStudy } from '../slurm';
import { defineSlurmFlags, type SlurmFlags } from '../slurm-flags';
import { describeResult, describeTable, studyOptions } from '../study-output';

interface Flags extends SlurmFlags {
  data?: string;
  plan?: boolean;
  compare?: boolean;
  run?: string[];
  slurm?: boolean;
  step?: Step;
  part?: [number, number];
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description('extract, train, caption and score for the tables of a study; what is already done is kept')
    .argument('<study>', 'scenes, flickr8k, photos, shipped, paper, paper-budget, paper-pilot, or a study file')
    .option('--data <folder>', "the folder that holds the corpora (default: data/corpora, or the study file's folder)")
    .option('--out <folder>', 'where the tables go (default: report/NAME)')
    .option('--table <name>', 'only this table; may be repeated', repeated)
    .addOption(
      new Option('--run <name>', 'only record this run, as --plan names it, and make no table; may be repeated')
        .argParser(repeated)
        .conflicts(['plan', 'step', 'slurm', 'compare']),
    )
    .option('--plan', 'time a few steps, and print the runs, hours and disk that the study would take')
    .option('--retrain', 'train again the runs that are stale, or only in a results folder')
    .option(
      '--processes <number>',
      'the runs to train at once (default: one a core, if they are small)',
      wholeNumber(1, 1024),
    )
    .option('--compare', "print your scores beside the kit's committed ones, with the noise between seeds")
    .addOption(new Option('--step <name>', 'only this step, and no tables').choices(STEPS))
    .option('--part <k/n>', 'only the k-th of n parts of that step', partIn);
  defineSlurmFlags(command).action(run);
}

function describePlan({ corpora, runs, hours, bytes }: Plan): string {
  const count = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });
  const cost = (each: { hours: number; bytes: number }): string[] => [count(each.hours), count(each.bytes / 1e9)];
  return [
    columns([
      ['features of', 'photos', 'hours', 'GB'],
      ...corpora.map((each) => [
        each.found ? each.name : `${each.name} (absent: at its expected size)`,
        count(each.photos),
        ...cost(each),
      ]),
    ]),
    columns([
      ['run', 'steps', 'batch', 'hours', 'GB'],
      ...runs.map((each) => [each.name, count(each.steps), String(each.examplesPerStep), ...cost(each)]),
    ]),
    `${runs.length} runs. On this machine, training and extraction take up to ${count(hours)} hours and ${count(bytes / 1e9)} GB.\n` +
      'Cached work, early stopping and the text-match filter lower that; captioning and scoring add to it.',
  ].join('\n\n');
}

function submit(study: Study, name: string, flags: Flags): void {
  const { tables, statistics } = chosenTables(study, { tables: flags.table, onNote: note });
  requireCorpora(study, [...needsOf(study, askedOf(study, tables), statistics).keys()]);
  const jobs: SlurmJob[] = [];
  submitStudy(study, name !== study.name && existsSync(name) ? resolve(name) : name, flags, (job) => {
    jobs.push(job);
    if (!flags.dryRun) note(`Submitted ${job.name} as job ${job.id}${job.cluster ? ` on ${job.cluster}` : ''}.`);
  });
  printResult({ out: flags.out, jobs }, flags.json, () =>
    flags.dryRun
      ? jobs
          .map(({ sbatch, script }) => `sbatch ${sbatch.map(quoted).join(' ')} <<'SCRIPT'\n${script}SCRIPT`)
          .join('\n\n')
      : `The tables will be in ${flags.out}, and the jobs' logs in its folder slurm.`,
  );
}

async function makeTables(study: Study, flags: Flags): Promise<void> {
  const { out, compare, json } = flags;
  if (compare) readResults(study.name); // Fails now, if there is nothing to compare with.
  const { tables, runs } = await runStudy(study, studyOptions(study, flags));
  const models = Object.fromEntries(runs.flatMap(({ name, folder, reused }) => (reused ? [] : [[name, folder]])));
  const compared = compare ? besideCommitted(study, tables) : undefined;
  const shown = Object.keys(tables).filter((name) => name in study.tables || /^table-\d$/.test(name));
  printResult({ out, tables, models, compared }, json, () =>
    [
      ...(compared
        ? [describeTable(compared)]
        : shown.map((name) => describeResult(tables, name, study.tables[name]?.latex))),
      ...(runs.some(({ reused }) => !reused)
        ? [`Models, for caption --model:\n${columns(Object.entries(models))}`]
        : []),
      `Tables with intervals, paired tests, captions and curves are in ${out}.`,
    ].join('\n\n'),
  );
}

async function run(asked: string, given: Omit<Flags, 'out'> & { out?: string }): Promise<void> {
  const { table: tables, step, part = [1, 1], json } = given;
  if (given.part && !step) throw new UserError('--part needs --step.');
  const isSlow = asked === 'scenes' && !given.slurm && !step && (await ready()).name === 'wasm';
  if (isSlow) note('On WebAssembly this runs scenes-smoke, which is smaller and learns less.');
  const study = await loadStudy(isSlow ? 'scenes-smoke' : asked, { data: given.data });
  const flags = { ...given, out: given.out ?? join('report', study.name) };
  if (flags.plan) {
    const plan = await planStudy(study, { tables });
    printResult(plan, json, () => describePlan(plan));
  } else if (flags.slurm) submit(study, asked, flags);
  else if (flags.run) {
    const runs = await runNamed(study, flags.run, studyOptions(study, flags));
    const rows = runs.map(({ name, key, devCider }) => ({ run: name, key, devCider }));
    printResult(
      { out: flags.out, runs: rows },
      json,
      () => `${describeTable(rows)}\n\nThe runs are in ${join(flags.out, 'runs')}.`,
    );
  } else if (step) {
    await runTask(study, step, part, flags);
    printResult({ step, part }, json, () => `Part ${part.join(' of ')} of the step ${step} is done.`);
  } else await makeTables(study, flags);
}
