/**
 * One model in a process of its own, so that the server answers while it computes. A worker thread would not do: the
 * native binding cannot load in one.
 */
import { subscribe } from 'node:diagnostics_channel';
import { loadCaptioner } from '../../src/captioning/captioner';
import { UNLIKELY } from '../../src/captioning/guide-check';
import { messageOf, UserError } from '../../src/io/errors';
import { strictLabellers } from '../../src/vision/labellers';
import { addLabeller } from '../../src/vision/labels';

export type Task =
  | { kind: 'suggest'; photo: Buffer }
  | { kind: 'check'; photo: Buffer; guide: string }
  | { kind: 'caption'; photo: Buffer; guide: string; force: boolean };

export interface Check {
  /** The probability that the guide is in the photo. */
  present: number | null;
  unlikely: boolean;
}

/** An order without a task cancels the one of that id. */
export interface Order {
  id: number;
  task?: Task;
}

/** A report without an id is on the loading of the model. */
export type Report =
  | { id?: number; result: object }
  | { id?: number; error: string; explained: boolean }
  | { downloaded: number; of: number };

const MEGABYTE = 1e6;

/** If the server is gone, so is this process. */
const report = (message: Report): void =>
  void process.send?.(message, (error: Error | null) => error && process.exit());

function settle(work: Promise<object>, id?: number): Promise<void> {
  return work.then(
    (result) => report({ id, result }),
    (error: unknown) => report({ id, error: messageOf(error), explained: error instanceof UserError }),
  );
}

/** Reports each megabyte of whatever is downloaded here, from the events that undici publishes. */
function followDownloads(): void {
  let [bytes, total] = [0, 0];
  subscribe('undici:request:headers', (message) => {
    const headers = (message as { response: { headers: Buffer[] } }).response.headers.map(String);
    [bytes, total] = [0, Number(headers[headers.findIndex((name) => /^content-length$/i.test(name)) + 1]) || 0];
  });
  subscribe('undici:request:bodyChunkReceived', (message) => {
    const before = Math.floor(bytes / MEGABYTE);
    bytes += (message as { chunk: Buffer }).chunk.length;
    const downloaded = Math.floor(bytes / MEGABYTE);
    if (downloaded > before) report({ downloaded, of: Math.floor(total / MEGABYTE) });
  });
}

followDownloads();
strictLabellers().forEach(addLabeller);
const loaded = loadCaptioner(process.argv[2]);
void settle(loaded.then(() => ({})));

async function perform(task: Task, signal: AbortSignal): Promise<object> {
  const captioner = await loaded;
  signal.throwIfAborted();
  if (task.kind === 'suggest') {
    // A caption of a person is about that person anyway, so that guide shows nothing. The labeller's come first.
    const found = (await captioner.suggest(task.photo)).filter(({ guide }) => guide !== 'person');
    return found.sort((a, b) => Number(a.source === 'detector') - Number(b.source === 'detector'));
  }
  if (task.kind === 'check') {
    // The check is made for photos, and a model of drawn shapes should need no download.
    const [present] = captioner.drawn ? [null] : await captioner.checkGuides(task.photo, [task.guide]);
    return { present, unlikely: (present ?? 1) < UNLIKELY } satisfies Check;
  }
  return { ...(await captioner.inspect(task.photo, task.guide, { forceGuide: task.force, signal })), beams: undefined };
}

/** Tasks take turns, so that a network is loaded once. Captions have their own queue, and wait for no download. */
const queues = { captions: Promise.resolve(), others: Promise.resolve() };
const running = new Map<number, AbortController>();

process.on('message', ({ id, task }: Order) => {
  if (!task) return running.get(id)?.abort();
  const controller = new AbortController();
  running.set(id, controller);
  const queue = task.kind === 'caption' ? 'captions' : 'others';
  queues[queue] = queues[queue].then(async () => {
    // Cancellations that came during the last task are heard first.
    await new Promise(setImmediate);
    await settle(perform(task, controller.signal), id);
    running.delete(id);
  });
});
process.on('disconnect', () => process.exit());
