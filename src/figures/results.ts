/** A study's result rows, made ready for a figure or a table. */
import type { Cells } from '../study/table-files';
import type { Bar, Interval } from './plots';

/** The 95% interval of a row's score. */
export function intervalOf(row: Cells, score: string): Interval | undefined {
  const [low, high] = [row[`${score}_low`], row[`${score}_high`]];
  return typeof low === 'number' && typeof high === 'number' ? [low, high] : undefined;
}

/** A bar for each row's `score`, with its interval and the paper's value. `label` and `group` name columns. */
export function scoreBars(rows: readonly Cells[], score: string, label: string, group?: string): Bar[] {
  return rows.map((row) => ({
    label: String(row[label]),
    group: group && String(row[group]),
    value: Number(row[score]),
    interval: intervalOf(row, score),
    paper: row[`paper_${score}`] as number | undefined,
  }));
}

/** The rows with only these columns, in this order. A column that no row has is left out. */
export function withColumns(rows: readonly Cells[], columns: readonly string[]): Cells[] {
  const kept = columns.filter((column) => rows.some((row) => row[column] !== undefined));
  return rows.map((row) => Object.fromEntries(kept.map((column) => [column, row[column]])));
}
