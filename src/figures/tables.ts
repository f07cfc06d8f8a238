import { DataFrame } from 'danfojs-node';
import { checkArgument, checkOptions, is, type Rule } from '../io/arguments';
import { scoreLabel } from '../metrics/catalog';
import { escapeHtml } from './html';
import { VALUE } from './plots';

export interface TableOptions {
  title?: string;
  /** Decimal places in a column that holds fractions. The default is 3. */
  digits?: number;
  /** Further rows are counted, not shown. The default is 60. */
  maxRows?: number;
}

const ROW: Rule = (row, name) => (Array.isArray(row) ? undefined : is.object(row, name));

/** The keys that any row has. `call` names the function that was given the rows. */
export function columnsOf(call: string, rows: readonly object[]): string[] {
  checkArgument(call, 'rows', rows, is.listOf(ROW));
  return [...new Set(rows.flatMap((row) => Object.keys(row)))];
}

/** A danfo DataFrame with a column for every key that any row has. danfo alone goes by position, not by key. */
export function toFrame(rows: readonly object[]): DataFrame {
  const columns = columnsOf('toFrame', rows);
  if (columns.length === 0) return new DataFrame();
  const values = rows.map((row) => columns.map((column) => (row as Record<string, unknown>)[column] ?? null));
  return new DataFrame(values, { columns });
}

export function tableHtml(table: DataFrame | readonly object[], options: TableOptions = {}): string {
  checkOptions('showTable', options, { title: is.string, digits: is.whole, maxRows: VALUE });
  const { title, digits = 3, maxRows = 60 } = options;
  // Not `instanceof`: danfo's methods return a base class of the DataFrame that it exports.
  const isFrame = Array.isArray((table as DataFrame | undefined)?.columns);
  if (!isFrame) columnsOf('showTable', table as object[]);
  const frame = isFrame ? (table as DataFrame) : toFrame(table as object[]);
  const rows = frame.values as unknown[][];
  const columns = frame.columns.map((name, at) => {
    const numbers = rows.flatMap((row) => row[at]).filter((value) => Number.isFinite(value));
    return {
      name: scoreLabel(String(name)),
      digits: numbers.every(Number.isInteger) ? 0 : digits,
      style: `text-align:${numbers.length > 0 ? 'right' : 'left'}`,
    };
  });
  const head = columns.map(({ name, style }) => `<th style="${style}">${escapeHtml(name)}</th>`).join('');
  const body = rows.slice(0, maxRows).map((row) => {
    const cells = columns.map(
      ({ style, digits }, at) => `<td style="${style}">${escapeHtml(format(row[at], digits))}</td>`,
    );
    return `<tr>${cells.join('')}</tr>`;
  });
  return [
    title ? `<p><strong>${escapeHtml(title)}</strong></p>` : '',
    `<table><thead><tr>${head}</tr></thead><tbody>${body.join('')}</tbody></table>`,
    rows.length === 0 ? '<p>No rows.</p>' : '',
    rows.length > maxRows ? `<p>The first ${maxRows} of ${rows.length} rows.</p>` : '',
  ].join('');
}

function format(value: unknown, digits: number): string {
  if (value === null || value === undefined || Number.isNaN(value)) return '–';
  if (Array.isArray(value)) return `[${value.map((item) => format(item, digits)).join(', ')}]`;
  if (typeof value === 'object') return JSON.stringify(value);
  if (typeof value !== 'number') return String(value);
  return value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}
