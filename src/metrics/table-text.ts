/** A result table for a reader: in the terminal, in Markdown and in LaTeX. All three get their text from here. */
import { scoreLabel } from './catalog';

/** A row of a result table, by column. */
export type Cells = Record<string, string | number | boolean | undefined>;

export interface Layout {
  /** The columns to show, perhaps with their labels. */
  columns?: string[] | Record<string, string>;
  spread?: 'sd' | 'interval' | 'none';
  digits?: number;
  /** A user's own scores for which lower is better. */
  lowest?: string[];
}

/** The table's paired tests; and each test's corpus, where that is not the row's own. */
type Context = { comparisons?: readonly Cells[]; tests?: Record<string, { corpus?: string }> };

/** `mark` points to the notes under the table. */
type Shown = { text: string; spread?: string; mark?: string; isBest?: boolean; isNumber?: boolean };

const HIDDEN = /(_low|_high|_sd|_partial|captions|with_references)$/;
const LOWER_IS_BETTER = /CHAIR|Guide_only$/;
const NEITHER_IS_BETTER = /Guide_paraphrased$/;

/** A number as the CSV files hold it. Text is made from this, so it is the same when a table is read back. */
export const stored = (cell: Cells[string]): Cells[string] =>
  typeof cell === 'number' && !Number.isInteger(cell) ? Number(cell.toPrecision(6)) : cell;

const columnsOf = (rows: readonly Cells[]): string[] => [...new Set(rows.flatMap(Object.keys))];

/** A row's settings stand before its test. */
const settingsOf = (rows: readonly Cells[]): string[] =>
  columnsOf(rows).slice(0, Math.max(0, columnsOf(rows).indexOf('test')));

/** By column, its label. A row's name stands in for its settings, and a run's seed and length show only where a row sets them. */
function labelsOf(rows: readonly Cells[], { columns }: Layout): [string, string][] {
  const [all, settings] = [columnsOf(rows), settingsOf(rows)];
  const implied = [
    ...(all.includes('variant') ? ['system'] : []),
    ...(all.includes('system') ? ['seed', 'steps', 'evaluations'].filter((name) => !settings.includes(name)) : []),
    ...(all[0] === 'name' ? settings.slice(1) : []),
  ];
  const chosen = columns ?? all.filter((name) => !HIDDEN.test(name) && !implied.includes(name));
  const labels = Array.isArray(chosen) ? chosen.map((name) => [name, scoreLabel(name)]) : Object.entries(chosen);
  return labels.filter(([name]) => all.includes(name)) as [string, string][];
}

function shownTable(
  rows: readonly Cells[],
  layout: Layout = {},
  { comparisons = [], tests = {} }: Context = {},
): { cells: Shown[][]; notes: [string, string][] } {
  const [{ spread = 'sd', digits = 3, lowest = [] }, settings, marks] = [layout, settingsOf(rows), new Map()];
  const markFor = (note: string): string => {
    const letter = 'abcdefghijklmnopqrstuvwxyz'[marks.size % 26].repeat(1 + marks.size / 26);
    return marks.get(note) ?? marks.set(note, letter).get(note);
  };
  const examplesOf = ({ test, corpus }: Cells): string => `${test} ${tests[String(test)]?.corpus ?? corpus}`;
  const shown = (row: Cells, name: string): Shown => {
    const [value, isScore] = [stored(row[name]), rows.some((each) => `${name}_low` in each)];
    if (typeof value !== 'number') return { text: String(value ?? '') };
    const fixed = (cell: Cells[string]): string => Number(stored(cell)).toFixed(digits);
    const partial = row[`${name}_partial`] ? [markFor(`Scored on ${row[`${name}_partial`]}.`)] : [];
    if (!isScore) {
      const isExact = Number.isInteger(value) || settings.includes(name);
      const text = isExact ? String(value) : Math.abs(value) < 0.01 ? value.toPrecision(2) : fixed(value);
      return { text, mark: String(partial), isNumber: true };
    }
    const isLowest = LOWER_IS_BETTER.test(name) || lowest.includes(name);
    const rivals = rows
      .filter((each) => typeof each[name] === 'number' && examplesOf(each) === examplesOf(row))
      .map((each) => (Number(fixed(each[name])) - Number(fixed(value))) * (isLowest ? -1 : 1));
    const beaten = comparisons.flatMap(({ first, second, test, score, verdict }) => {
      const [higher, lower] = verdict === 'first is higher' ? [first, second] : [second, first];
      const isHere = name === (test === row.test ? score : `${test}_${score}`) && /is higher$/.test(String(verdict));
      if (!isHere || String(isLowest ? lower : higher) !== String(row.system)) return [];
      return markFor(`${isLowest ? `Lower than ${higher}` : `Higher than ${lower}`} (corrected p < 0.05).`);
    });
    const [deviation, low, high] = ['sd', 'low', 'high'].map((end) => row[`${name}_${end}`]);
    const spreads = {
      sd: deviation === undefined ? '' : ` ± ${fixed(deviation)}`,
      interval: low === undefined ? '' : ` [${fixed(low)}, ${fixed(high)}]`,
      none: '',
    };
    const isBest = !NEITHER_IS_BETTER.test(name) && Math.max(...rivals) === 0 && Math.min(...rivals) < 0;
    const mark = String([...new Set([...beaten, ...partial])].sort());
    return { text: fixed(value), spread: spreads[spread], mark, isBest, isNumber: true };
  };
  const labels = labelsOf(rows, layout);
  const body = rows.map((row) => labels.map(([name]) => shown(row, name)));
  return {
    cells: [labels.map(([, text]) => ({ text })), ...body],
    notes: [...marks].map(([note, mark]) => [mark, note]),
  };
}

/** The header and the rows as plain text, and the notes that go under them. */
export function readableTable(...table: Parameters<typeof shownTable>): { lines: string[][]; notes: string[] } {
  const { cells, notes } = shownTable(...table);
  return {
    lines: cells.map((row) => row.map(({ text, spread = '', mark }) => text + spread + (mark ? ` (${mark})` : ''))),
    notes: notes.map(([mark, note]) => `(${mark}) ${note}`),
  };
}

export function markdown(...table: Parameters<typeof shownTable>): string {
  const escaped = (cell: string): string => cell.replace(/[\\`*|<>&]|\](?=\()|\b_|_\b/g, '\\$&').replace(/\s+/g, ' ');
  const { lines, notes } = readableTable(...table);
  const [head, ...rows] = lines.map((cells) => cells.map(escaped));
  const body = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`);
  return [...body, ...notes.map((note) => `\n${escaped(note)}\n`)].join('');
}

const LATEX: Record<string, string> = {
  ...{ '\\': '\\textbackslash{}', '~': '\\textasciitilde{}', '^': '\\textasciicircum{}', '±': '$\\pm$' },
  ...{ '<': '\\textless{}', '>': '\\textgreater{}', '|': '\\textbar{}' },
};

export function latex(...table: Parameters<typeof shownTable>): string {
  const { cells, notes } = shownTable(...table);
  const escaped = (text: string): string =>
    text.replace(/[\\~^±<>|&%$#_{}]/g, (mark) => LATEX[mark] ?? `\\${mark}`).replace(/\s+/g, ' ');
  const cellOf = ({ text, spread = '', mark, isBest, isNumber }: Shown): string => {
    const cell = (isBest ? `\\textbf{${text}}` : escaped(text)) + escaped(spread) + (mark ? `$^{${mark}}$` : '');
    return isNumber ? cell.replace(/(?<!e)-/g, () => '$-$') : cell;
  };
  // The braces keep a row that starts with "[" from being read as an argument of the line break before it.
  const [head, ...rows] = cells.map((row) => `{}${row.map(cellOf).join(' & ')} \\\\`);
  // Scores all have as many digits, and what follows them differs in length, so the left lines them up.
  const isPlain = (at: number): boolean => cells.every((row) => !row[at].spread && !row[at].mark);
  const sides = cells[0].map((_, at) => (isPlain(at) && cells.some((row) => row[at].isNumber) ? 'r' : 'l'));
  return [
    ...['% Needs \\usepackage{booktabs}.', `\\begin{tabular}{${sides.join('')}}`],
    ...['\\toprule', head, '\\midrule', ...rows, '\\bottomrule'],
    ...notes.map(
      ([mark, note]) => `\\multicolumn{${sides.length}}{l}{\\footnotesize $^{${mark}}$ ${escaped(note)}} \\\\`,
    ),
    '\\end{tabular}\n',
  ].join('\n');
}
