import { join } from 'node:path';
import type { Command } from 'commander';
import { loadStudy } from '../../../src/study/load';
import { type Plan, planStudy } from '../../../src/study/plan';
import { runStudy } from '../../../src/study/run-study';
import { columns, printResult } from '../output';
import { describeTable, studyReporter } from '../study-output';

interface Flags {
  data?: string;
  out?: string;
  table?: string[];
  plan?: boolean;
  retrain?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description('extract, train, caption and score for the tables of a study; what is already done is kept')
    .argument('<study>', 'scenes, flickr8k, photos, paper, paper-budget, or a study file')
    .option('--data <folder>', "the folder that holds the corpora (default: data/corpora, or the study file's folder)")
    .option('--out <folder>', 'where the tables go (default: report/NAME)')
    .option('--table <name>', 'only this table; may be repeated', (name, earlier: string[] = []) => [...earlier, name])
    .option('--plan', 'time a few steps, and print the runs, hours and disk that the study would take')
    .option('--retrain', 'train again the runs made before the model or training code changed')
    .action(run);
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

async function run(name: string, { data, out: chosenOut, table: tables, plan, retrain, json }: Flags): Promise<void> {
  const study = await loadStudy(name, { data });
  if (plan) {
    const planned = await planStudy(study, { tables });
    return printResult(planned, json, () => describePlan(planned));
  }
  const out = chosenOut ?? join('report', study.name);
  const result = await runStudy(study, { ...studyReporter(), out, tables, retrain });
  const models = Object.fromEntries(result.runs.map(({ name, folder }) => [name, folder]));
  printResult({ out, tables: result.tables, models }, json, () =>
    [
      ...Object.entries(result.tables).map(([table, rows]) => `${table}\n${describeTable(rows)}`),
      ...(result.runs.length > 0 ? [`Models, for caption --model:\n${columns(Object.entries(models))}`] : []),
      `Tables with intervals, captions and curves are in ${out}.`,
    ].join('\n\n'),
  );
}
