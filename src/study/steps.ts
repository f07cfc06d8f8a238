/** A study cut into tasks that can each run alone, on any machine that shares the cache. */
import { outputOf } from './captions';
import { needsOf } from './needs';
import { type Row, runName, trainedRows } from './rows';
import { chosenTables, type StudyOptions } from './run-study';
import { runOf, withInputs } from './runs';
import { type Study } from './types';
import { Workspace } from './workspace';

/** In order. `train-best` trains the rows whose inputs the runs of `train` decide. */
export const STEPS = ['extract', 'train', 'train-best'] as const;
export type Step = (typeof STEPS)[number];

/** The step's runs, each with the rows that it serves and their tests. */
export function runsOfStep(study: Study, step: Step, options: StudyOptions): { row: Row; tests: string[] }[][] {
  const own = trainedRows(study, chosenTables(study, options).tables, step === 'train-best');
  return [...new Set(own.map(({ row }) => runName(row)))].map((name) => own.filter(({ row }) => runName(row) === name));
}

/** Part `part` (from 1) of `parts`: a share of the photos, or of the runs with their captions, whose folders it gives. */
export async function runStep(
  study: Study,
  step: Step,
  [part, parts]: [number, number],
  options: StudyOptions = {},
): Promise<string[]> {
  const { tables, statistics } = chosenTables(study, options);
  const needs = needsOf(study, tables, statistics);
  const workspace = new Workspace(study, needs, { ...options, part: step === 'extract' ? [part, parts] : undefined });
  const folders: string[] = [];
  if (step === 'extract') for (const name of needs.keys()) await workspace.corpus(name);
  else
    for (const { row: listed, tests } of runsOfStep(study, step, options)
      .filter((_, index) => index % parts === part - 1)
      .flat()) {
      const row = await withInputs(workspace, listed);
      folders.push((await runOf(workspace, row)).folder);
      await outputOf(workspace, row, tests);
    }
  return folders;
}
