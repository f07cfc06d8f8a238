/** Trains the runs that are lacking. Small runs get more done as a process a core than as one with many threads. */
import { availableParallelism } from 'node:os';
import { extname } from 'node:path';
import { ready } from '../tensor/backend';
import { readSettings } from '../stored/checkpoint';
import { outputOf, requestsOf } from './captions';
import { jobOf } from './jobs';
import { startOf } from './needs';
import type { Processes, Task } from './processes';
import { type Asked, isTrained, modelChoiceOf } from './rows';
import { cachedRecord, committedRun, runOf, withInputs } from './runs';
import { BEST } from './types';
import type { Workspace } from './workspace';

/** The products of a wider model keep several threads busy. */
const WIDEST = 256;
/** Starting the processes takes about as long as training on a few thousand examples. */
const FEWEST_EXAMPLES = 20_000;
const BYTES_A_PROCESS = 1.5e9;

async function processCount(workspace: Workspace, tasks: Task[]): Promise<number> {
  const { study, options } = workspace;
  // Node cannot start a process on TypeScript.
  if (tasks.length < 2 || extname(__filename) !== '.js') return 1;
  if (options.processes) return Math.min(options.processes, tasks.length);
  const jobs = await Promise.all(tasks.map(({ rows }) => jobOf(workspace, rows[0].row)));
  const examples = jobs.map(({ training: { steps, batchSize, accumulate } }) => steps * batchSize * accumulate);
  const besideLongest = examples.reduce((a, b) => a + b) - Math.max(...examples);
  const areSmall = tasks.every(({ rows: [{ row }] }) => {
    const start = startOf(study, row);
    return (
      ((start ? (readSettings(start) as { width?: number }) : modelChoiceOf(study, row)).width ?? Infinity) <= WIDEST
    );
  });
  if (!areSmall || besideLongest < FEWEST_EXAMPLES || process.env.TF_NUM_INTRAOP_THREADS) return 1;
  if ((await ready()).device === 'gpu') return 1;
  return Math.min(tasks.length, availableParallelism(), Math.floor(process.availableMemory() / BYTES_A_PROCESS));
}

/** The runs that are neither in the cache, nor committed with every caption that is asked of them. */
async function tasksOf(workspace: Workspace, asked: Asked[]): Promise<Task[]> {
  const [runs, lacking] = [new Map<string, Asked[]>(), new Set<string>()];
  for (const { row: listed, tests } of asked) {
    const row = await withInputs(workspace, listed);
    const [{ key }, requests] = [await jobOf(workspace, row), await requestsOf(workspace, row, tests)];
    runs.set(key, [...(runs.get(key) ?? []), { row, tests }]);
    if (!(await cachedRecord(workspace, row)) && !(await committedRun(workspace, row, requests))) lacking.add(key);
  }
  return [...runs].flatMap(([key, rows]) => (lacking.has(key) ? { key, rows } : []));
}

/** Each run captions its tests, and is committed, as soon as it ends. */
export async function trainRuns(workspace: Workspace, asked: Asked[], processes: Processes): Promise<void> {
  const finish = async ({ rows }: Task): Promise<void> => {
    await runOf(workspace, rows[0].row);
    for (const { row, tests } of rows) await outputOf(workspace, row, tests);
  };
  for (const best of [false, true]) {
    const own = asked.filter(({ row }) => isTrained(row) && (row.variant === BEST) === best);
    const [waiting, here] = [await tasksOf(workspace, own), [] as Task[]];
    const count = await processCount(workspace, waiting);
    if (count > 1) {
      // Else every process would extract the same photos.
      for (const { row, tests } of waiting.flatMap(({ rows }) => rows))
        for (const each of [await jobOf(workspace, row), ...(await requestsOf(workspace, row, tests))])
          await each.extract();
      workspace.options.onNote?.(`Training ${waiting.length} runs, in ${count} processes`);
    }
    const lanes = Array.from({ length: count > 1 ? count : 0 }, async (_, lane) => {
      for (let task = waiting.shift(); task; task = waiting.shift()) {
        const run = await processes.train(lane, task);
        if (!run) here.push(task);
        else await workspace.once(['run', task.key], async () => run).then(() => finish(task));
      }
    });
    await Promise.all(lanes);
    for (const task of [...here, ...waiting]) await finish(task);
  }
}
