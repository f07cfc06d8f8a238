/** A study's result rows, made ready for a figure or a table. */
import { distance } from 'fastest-levenshtein';
import { checkArgument, is, notAmong } from '../io/arguments';
import { UserError } from '../io/errors';
import type { Cells } from '../study/table-files';
import type { Bar, Interval } from './plots';
import { columnsOf } from './tables';

/** The 95% interval of a row's score. */
export function intervalOf(row: Cells, score: string): Interval | undefined {
  checkArgument('intervalOf', 'the row', row, is.object);
  checkArgument('intervalOf', 'the score', score, is.string);
  refuseMisspelt('intervalOf', score, Object.keys(row));
  const [low, high] = [row[`${score}_low`], row[`${score}_high`]];
  return typeof low === 'number' && typeof high === 'number' ? [low, high] : undefined;
}

/** A bar for each row's `score`, with its interval and the paper's value. `label` and `group` name columns. */
export function scoreBars(rows: readonly Cells[], score: string, label: string, group?: string): Bar[] {
  const known = columnsOf('scoreBars', rows);
  for (const column of group ? [score, label, group] : [score, label])
    if (rows.length > 0 && !known.includes(column))
      throw new UserError(`scoreBars: ${notAmong(column, known, 'column')}`);
  return rows.map((row) => ({
    label: String(row[label]),
    group: group && String(row[group]),
    value: Number(row[score]),
    interval: score in row ? intervalOf(row, score) : undefined,
    paper: row[`paper_${score}`] as number | undefined,
  }));
}

/** The rows with only these columns, in this order. One that no row has is left out with a warning, unless misspelt. */
export function withColumns(rows: readonly Cells[], columns: readonly string[]): Cells[] {
  const known = columnsOf('withColumns', rows);
  checkArgument('withColumns', 'columns', columns, is.listOf(is.string));
  for (const column of rows.length > 0 ? columns.filter((each) => !known.includes(each)) : []) {
    refuseMisspelt('withColumns', column, known);
    console.warn(`withColumns leaves a column out: ${notAmong(column, known, 'column')}`);
  }
  const kept = columns.filter((column) => rows.some((row) => row[column] !== undefined));
  return rows.map((row) => Object.fromEntries(kept.map((column) => [column, row[column]])));
}

/** Some tables lack a column that others have, such as the paper's value. "CIDER" is no such case, but "Bleu_3" is. */
function refuseMisspelt(call: string, column: string, known: string[]): void {
  const digitsOf = (name: string): string => name.replace(/\D/g, '');
  const isNear = (name: string): boolean =>
    digitsOf(name) === digitsOf(column) && distance(name.toLowerCase(), column.toLowerCase()) <= column.length / 5;
  const meant = known.includes(column) ? undefined : known.find(isNear);
  if (meant) throw new UserError(`${call}: there is no column "${column}". Did you mean "${meant}"?`);
}
