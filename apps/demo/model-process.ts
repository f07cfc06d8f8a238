/** The server's end of a model's process. */
import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { UserError } from '../../src/io/errors';
import type { Order, Report, Task } from './model-child';

export interface ModelStatus {
  state: 'loading' | 'ready' | 'failed';
  /** In megabytes, while the model, or a network for suggestions and checks, is downloaded. `of` is 0 if the size is not known. */
  download?: { downloaded: number; of: number };
}

/** A model that failed to load, or whose process has ended, is loaded again when it is next needed. */
export class ModelProcess {
  status: ModelStatus = { state: 'loading' };
  private child?: ChildProcess;
  private started?: Promise<ChildProcess>;
  private lastId = 0;
  /** By order. The loading has no id. */
  private readonly waiting = new Map<
    number | undefined,
    { resolve(result: object): void; reject(error: Error): void }
  >();

  /** `source` is what `loadCaptioner` takes. */
  constructor(
    readonly name: string,
    private readonly source: string,
  ) {}

  ready(): Promise<ChildProcess> {
    return (this.started ??= this.start());
  }

  async run(task: Task, signal: AbortSignal): Promise<object> {
    const child = await this.ready();
    signal.throwIfAborted();
    const id = ++this.lastId;
    signal.addEventListener('abort', () => child.send({ id } satisfies Order));
    child.send({ id, task } satisfies Order);
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  stop(): void {
    this.child?.kill();
  }

  private async start(): Promise<ChildProcess> {
    this.status = { state: 'loading' };
    const child = fork(join(__dirname, 'model-child.js'), [this.source], {
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    this.child = child;
    const end = (error: Error): void => {
      child
        .removeAllListeners()
        .on('error', () => undefined)
        .kill();
      [this.started, this.status] = [undefined, { state: 'failed' }];
      this.waiting.forEach(({ reject }) => reject(error));
      this.waiting.clear();
    };
    const stopped = (): void => end(new UserError(`The model "${this.source}" stopped, perhaps for lack of memory.`));
    child.on('exit', stopped).on('error', stopped);
    child.on('message', (report: Report) => {
      if ('downloaded' in report) {
        this.status.download = report.downloaded === report.of ? undefined : report;
        return;
      }
      if ('result' in report) this.waiting.get(report.id)?.resolve(report.result);
      else {
        const error = report.explained ? new UserError(report.error) : new Error(report.error);
        if (report.id === undefined) return end(error);
        this.waiting.get(report.id)?.reject(error);
      }
      this.waiting.delete(report.id);
      if (this.waiting.size === 0) this.status.download = undefined;
    });
    await new Promise((resolve, reject) => this.waiting.set(undefined, { resolve, reject }));
    this.status = { state: 'ready' };
    return child;
  }
}
