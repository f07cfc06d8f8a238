import { packagePath } from '../../src/io/paths';
import type { StudyOptions } from '../../src/study/run-study';
import type { Study } from '../../src/study/types';
import type { Reporter } from '../../src/study/workspace';
import type { Cells } from '../../src/study/table-files';
import { type Layout, readableTable } from '../../src/metrics/table-text';
import { columns, note } from './output';
import { progressReporter } from './progress';

/** Follows a study on standard error. */
export function studyReporter(): Reporter {
  // Several tasks may go on at once, each at its own pace.
  const tasks: Record<string, ReturnType<typeof progressReporter>> = {};
  const count = (task: string, done: number, total: number): void =>
    (tasks[task] ??= progressReporter())(done, total, task);
  return {
    onNote: note,
    onExtraction: count,
    onCaptioning: count,
    onProgress(run, { step, steps, loss, devCider, earlier }) {
      if (earlier) return;
      count(`${run}, steps`, step, steps);
      const clearLine = process.stderr.isTTY ? '\r\x1b[K' : '';
      if (devCider !== undefined)
        note(`${clearLine}${run}: step ${step}, loss ${loss.toFixed(3)}, dev CIDEr ${devCider.toFixed(3)}`);
    },
  };
}

/** A command reuses the runs of its own results folder, and those that come with the kit. */
export function studyOptions(
  { name }: Study,
  { out, table, retrain, processes }: { out: string; table?: string[]; retrain?: boolean; processes?: number },
): StudyOptions {
  return { ...studyReporter(), out, reuse: [out, packagePath('results', name)], tables: table, retrain, processes };
}

/** A table for the terminal. Its CSV file also has the intervals and the counts. */
export function describeTable(rows: Cells[], layout: Layout = {}): string {
  const { lines, notes } = readableTable(rows, layout);
  return [columns(lines), ...notes].join('\n');
}

/** A table, and under it the paired tests on the first of its scores. */
export function describeResult(tables: Record<string, Cells[]>, name: string, layout?: Layout): string {
  const all = tables[`${name}-comparisons`] ?? [];
  const tests = all.filter(({ score }) => score === all[0].score);
  const shown = { columns: ['first', 'second', 'test', 'score', 'difference', 'p_corrected', 'verdict', 'partial'] };
  return `${name}\n${describeTable(tables[name], layout)}${tests.length > 0 ? `\n\n${describeTable(tests, shown)}` : ''}`;
}
