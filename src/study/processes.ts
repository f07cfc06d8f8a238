/** Child processes that train a study's runs into the cache, each with one TensorFlow thread. */
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Progress } from '../core';
import { messageOf, UserError } from '../io/errors';
import { outputOf, requestsOf } from './captions';
import { jobOf } from './jobs';
import { loadModules } from './methods';
import type { Needs } from './needs';
import { type Asked, runName } from './rows';
import { type Run, runOf } from './runs';
import type { Study } from './types';
import { type WorkOptions, Workspace } from './workspace';

/** A run, with the rows that it serves and their tests. */
export interface Task {
  key: string;
  rows: Asked[];
}

type Order = { study: Study; needs: Map<string, Needs>; task: Task } & Pick<WorkOptions, 'retrain' | 'reuse'>;
type Report =
  | { note: string }
  | { progress: [string, Progress] }
  | { captioning: [string, number, number] }
  | { run?: Run; error?: string; stack?: string };

export class Processes {
  private readonly children: ChildProcess[] = [];

  constructor(private readonly workspace: Workspace) {}

  /**
   * Gives nothing if the child would not train the same run. That happens where the study depends on what only this
   * process has, such as a guide source that a notebook added.
   */
  train(lane: number, task: Task): Promise<Run | undefined> {
    const { study, needs, options } = this.workspace;
    const { retrain, out, signal, onNote, onProgress, onCaptioning } = options;
    const reuse = options.reuse?.concat(out ?? []);
    signal?.throwIfAborted();
    const child = (this.children[lane] ??= fork(__filename, {
      env: { ...process.env, TF_NUM_INTRAOP_THREADS: '1', TF_NUM_INTEROP_THREADS: '1' },
      ...{ execArgv: [], serialization: 'advanced', stdio: ['ignore', 2, 2, 'ipc'] },
    }));
    let onAbort: () => void;
    return new Promise<Run | undefined>((resolve, reject) => {
      signal?.addEventListener('abort', (onAbort = () => reject(signal.reason)));
      child.on('error', reject).on('exit', (status, by) => {
        const advice = 'If memory ran out, run the study again with fewer --processes.';
        reject(new UserError(`${runName(task.rows[0].row)}: its process ended (${by ?? status}). ${advice}`));
      });
      const receive = async (report: Report): Promise<void> => {
        if ('note' in report) return onNote?.(report.note);
        if ('progress' in report) return onProgress?.(...report.progress);
        if ('captioning' in report) return onCaptioning?.(...report.captioning);
        const { run, error, stack } = report;
        if (error === undefined) return resolve(run);
        throw stack ? Object.assign(new Error(error), { stack }) : new UserError(error);
      };
      child.on('message', (report: Report) => receive(report).catch(reject));
      const modules = study.modules && { ...study.modules, exports: {} };
      child.send({ study: { ...study, modules }, needs, retrain, reuse, task } satisfies Order);
    }).finally(() => {
      signal?.removeEventListener('abort', onAbort);
      child.removeAllListeners('message').removeAllListeners('exit').removeAllListeners('error');
    });
  }

  /** A child that is still training saves its state first. */
  async close(): Promise<void> {
    const alive = this.children.filter(({ connected }) => connected);
    await Promise.all(alive.map((child) => (child.disconnect(), once(child, 'exit'))));
  }
}

function serve(): void {
  const stop = new AbortController();
  const send = (report: Report): void => void process.send?.(report, () => undefined);
  let [workspace, working] = [undefined as Workspace | undefined, Promise.resolve()];

  const open = async ({ study, needs, retrain, reuse, task }: Order): Promise<Workspace | undefined> => {
    workspace ??= new Workspace({ ...study, modules: await loadModules('', study.modules?.files ?? []) }, needs, {
      ...{ retrain, reuse, signal: stop.signal },
      onNote: (note) => send({ note }),
      onProgress: (...progress) => send({ progress }),
      onCaptioning: (...captioning) => send({ captioning }),
    });
    for (const { row, tests } of task.rows) await requestsOf(workspace, row, tests);
    return (await jobOf(workspace, task.rows[0].row)).key === task.key ? workspace : undefined;
  };
  const train = async (order: Order): Promise<void> => {
    const same = await open(order).catch(() => undefined);
    if (!same) return send({});
    const run = await runOf(same, order.task.rows[0].row);
    for (const { row, tests } of order.task.rows) await outputOf(same, row, tests);
    send({ run });
  };
  process.on('message', (order: Order) => {
    working = train(order).catch((error: Error) => {
      const isExplained = error instanceof UserError || 'syscall' in Object(error);
      send({ error: messageOf(error), stack: isExplained ? undefined : error.stack });
    });
  });
  // The channel closes however the parent ends, also when it is killed.
  process.on('disconnect', () => (stop.abort(), void working.finally(() => process.exit())));
}

if (require.main === module) serve();
