import type { Reporter } from '../../src/study/reporter';
import { type Cells, readableTable } from '../../src/study/table-files';
import { columns, note } from './output';
import { progressReporter } from './progress';

/** Follows a study on standard error. */
export function studyReporter(): Reporter {
  const progress = progressReporter();
  return {
    onNote: note,
    onExtraction: (what, done, total) => progress(done, total, what),
    onProgress(run, { step, steps, loss, devCider, earlier }) {
      if (earlier) return;
      progress(step, steps, `${run}, steps`);
      const clearLine = process.stderr.isTTY ? '\r\x1b[K' : '';
      if (devCider !== undefined)
        note(`${clearLine}${run}: step ${step}, loss ${loss.toFixed(3)}, dev CIDEr ${devCider.toFixed(3)}`);
    },
  };
}

/** A table for the terminal. Its CSV file also has the intervals and the counts. */
export function describeTable(rows: Cells[]): string {
  return columns(readableTable(rows, { intervals: false }));
}
