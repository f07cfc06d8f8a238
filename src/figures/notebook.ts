/** What a cell needs to know of its surroundings. */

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

let untilInterrupt: AbortController | undefined;

/** Aborts when the user interrupts the kernel. tslab only stops waiting for the cell, so long work has to watch this. */
export function interruptSignal(): AbortSignal {
  if (!untilInterrupt || untilInterrupt.signal.aborted) {
    const controller = (untilInterrupt = new AbortController());
    // Up to its first `await`, a cell runs under vm's own SIGINT handler. A listener added in that time leaves the
    // process with none afterwards, and the next interrupt kills the kernel.
    queueMicrotask(() => process.once('SIGINT', () => controller.abort()));
  }
  return untilInterrupt.signal;
}
