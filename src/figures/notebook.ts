/** What a cell needs to know of its surroundings. */
import { AsyncLocalStorage } from 'node:async_hooks';

export interface NotebookStudy {
  /** `scenes`, `scenes-smoke`, `photos`, or a study file. */
  name: string;
  /** The folder that holds the study's corpora, if one was named. */
  data?: string;
}

/** The study that a notebook's first cell picks, unless `npm run notebooks -- --study … --data …` picked another. */
export function notebookStudy(name = 'scenes', data?: string): NotebookStudy {
  return { name: process.env.GUIDED_CAPTIONING_STUDY || name, data: process.env.GUIDED_CAPTIONING_DATA || data };
}

/** The cell that started the running code. The kit's own kernel sets it; a tslab installed by hand does not. */
export const runningCell = new AsyncLocalStorage<{ signal: AbortSignal; stopped: boolean }>();

/** Throws in code that a stopped cell started, so that work which was given no signal ends too. */
export function endIfStopped(): void {
  if (runningCell.getStore()?.stopped) throw new Error('The cell was stopped.');
}

let untilInterrupt: AbortController | undefined;

/** Aborts when the user interrupts the kernel. tslab only stops waiting for the cell, so long work has to watch this. */
export function interruptSignal(): AbortSignal {
  const cell = runningCell.getStore();
  if (cell?.stopped) return cell.signal;
  if (!untilInterrupt || untilInterrupt.signal.aborted) {
    const controller = (untilInterrupt = new AbortController());
    // Up to its first `await`, a cell runs under vm's own SIGINT handler. A listener added in that time leaves the
    // process with none afterwards, and the next interrupt kills the kernel.
    queueMicrotask(() => process.once('SIGINT', () => controller.abort()));
  }
  return untilInterrupt.signal;
}
