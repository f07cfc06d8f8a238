import { note } from './output';

/** Milliseconds between two reports: on a terminal, where each overwrites the last, and in a log. */
const PAUSES = { terminal: 250, log: 15_000 };

function duration(seconds: number): string {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Reports on tasks that follow one another, with the time that each has left. One that ends at once says nothing. */
export function progressReporter(): (done: number, total: number, task: string) => void {
  const { isTTY } = process.stderr;
  let current: { task: string; began: number; before: number; shown?: number } | undefined;
  return (done, total, task) => {
    const now = Date.now();
    // The clock starts at the first report, so that loading the weights is not taken for the pace.
    if (current?.task !== task) current = { task, began: now, before: done };
    const { began, before, shown } = current;
    const isLast = done === total;
    if (isLast) current = undefined;
    if (isLast ? shown === undefined : now - (shown ?? began) < (isTTY ? PAUSES.terminal : PAUSES.log)) return;
    if (current) current.shown = now;
    const seconds = (now - began) / 1000;
    const time = isLast ? `in ${duration(seconds)}` : `${duration((seconds * (total - done)) / (done - before))} left`;
    const line = `${task}: ${done} of ${total}, ${time}`;
    if (isTTY) process.stderr.write(`\r${line}\x1b[K${isLast ? '\n' : ''}`);
    else note(line);
  };
}
