/** A study in pieces, each of which can run alone. They record their runs, and make no table. */
import { notAmong } from '../io/arguments';
import { UserError } from '../io/errors';
import { outputOf } from './captions';
import { needsOf } from './needs';
import { Processes } from './processes';
import { type Asked, askedOf, byRun, rivalsOf, runName } from './rows';
import { chosenTables, type StudyOptions } from './run-study';
import { type Run, withInputs } from './runs';
import { trainRuns } from './training';
import { BEST, type Study } from './types';
import { Workspace } from './workspace';

/** In order. `train-best` trains the rows whose inputs the runs of `train` decide. */
export const STEPS = ['extract', 'train', 'train-best'] as const;
export type Step = (typeof STEPS)[number];

const allAsked = (study: Study, options: StudyOptions): Asked[] => askedOf(study, chosenTables(study, options).tables);

/** The step's runs, each with the rows that it serves and their tests. */
export const runsOfStep = (study: Study, step: Step, options: StudyOptions): Asked[][] =>
  byRun(allAsked(study, options)).filter(([{ row }]) => (row.variant === BEST) === (step === 'train-best'));

/** Each run also captions all that the chosen tables ask of it, so that it need not be trained for any of them again. */
async function record(study: Study, chosen: Asked[], options: StudyOptions): Promise<Run[]> {
  const rivals = chosen.flatMap(({ row }) => (row.variant === BEST ? rivalsOf(study, row) : []));
  const names = new Set([...rivals, ...chosen.map(({ row }) => row)].map(runName));
  const asked = allAsked(study, options).filter(({ row }) => names.has(runName(row)));
  const workspace = new Workspace(study, needsOf(study, asked), options);
  const [processes, runs] = [new Processes(workspace), new Map<string, Run>()];
  await trainRuns(workspace, asked, processes).finally(() => processes.close());
  for (const { row, tests } of chosen) {
    const { run } = await outputOf(workspace, await withInputs(workspace, row), tests);
    runs.set(runName(row), run as Run);
  }
  return [...runs.values()];
}

/** A name stands for the run that has it, or for all of its seeds: "coco T+G" for "coco T+G, seed 2". */
export function runNamed(study: Study, names: readonly string[], options: StudyOptions = {}): Promise<Run[]> {
  const all = byRun(allAsked(study, options)).flat();
  const forAllSeeds = ({ row }: Asked): string => runName(row).replace(/, seed -?\d+/, '');
  const chosen = names.flatMap((name) => {
    const isNamed = (asked: Asked): boolean => [forAllSeeds(asked), runName(asked.row)].includes(name);
    if (all.some(isNamed)) return all.filter(isNamed);
    const table = Object.keys(study.tables).find((table) =>
      byRun(askedOf(study, [table]))
        .flat()
        .some(isNamed),
    );
    const fault = table
      ? `the run "${name}" belongs to a table that was not chosen. Add --table ${table}.`
      : notAmong(name, [...new Set(all.map(forAllSeeds))], 'run');
    throw new UserError(`In the study "${study.name}" ${fault}`);
  });
  return record(study, chosen, options);
}

/** Part `part` (from 1) of `parts`: a share of the photos, or of the runs with their captions. */
export async function runStep(
  study: Study,
  step: Step,
  [part, parts]: [number, number],
  options: StudyOptions = {},
): Promise<Run[]> {
  const own = runsOfStep(study, step, options).filter((_, index) => index % parts === part - 1);
  if (step !== 'extract') return record(study, own.flat(), options);
  const needs = needsOf(study, allAsked(study, options), chosenTables(study, options).statistics);
  const workspace = new Workspace(study, needs, { ...options, reuse: undefined, part: [part, parts] });
  for (const name of needs.keys()) await workspace.corpus(name);
  return [];
}
