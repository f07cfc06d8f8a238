/** Which of a table's rows each entry of `compare` stands for. That is settled before anything is trained. */
import { notAmong } from '../io/arguments';
import { UserError } from '../io/errors';
import { changesOf, examplesOf, type Row, rowsOf, scoredTests, systemName } from './rows';
import type { Study } from './types';

/**
 * The pairs, as places among the table's rows. A row's name stands for that row. A variant or a corpus stands for all
 * of its rows, each of which is paired with the row that differs in nothing else, or with the only one that is left.
 */
export function pairsOf(study: Study, name: string, onNote?: (message: string) => void): [number, number][] {
  const [table, rows] = [study.tables[name], rowsOf(study, name)];
  const listed = (some: Row[]): string => some.map((row) => `"${systemName(row)}" on ${row.test}`).join(', ');
  const rowsCalled = (word: string): Row[] => {
    const named = rows.filter((row) => systemName(row) === word);
    const found = named.length > 0 ? named : rows.filter(({ variant, corpus }) => [variant, corpus].includes(word));
    const words = new Set(rows.flatMap((row) => [systemName(row), row.variant, row.corpus]));
    if (found.length === 0) throw new UserError(notAmong(word, [...words], 'row with the name, variant or corpus'));
    return found;
  };
  const tested = (row: Row): string => String(scoredTests(table, row).map((test) => examplesOf(study, row, test)));
  const settings = (row: Row): string => JSON.stringify(Object.entries(changesOf(row)).sort());

  return table.compare.flatMap(([x, y]) => {
    const [firsts, seconds, entry] = [rowsCalled(x), rowsCalled(y), JSON.stringify([x, y])];
    if (x === y) throw new UserError(`${entry} compares a row with itself. Give each row a "name", and compare those`);
    const possible = firsts.flatMap((a) =>
      seconds.flatMap((b) => (a !== b && tested(a) === tested(b) ? [[a, b]] : [])),
    );
    const pairs = possible.filter(
      ([a, b]) => a.test === b.test && settings(a) === settings(b) && (a.variant !== x || a.corpus === b.corpus),
    );
    const open = possible.filter((pair) => !pairs.flat().some((row) => pair.includes(row)));
    pairs.push(...open.filter(([a, b]) => open.filter(([c, d]) => a === c || b === d).length === 1));
    const left = [...firsts, ...seconds].filter((row) => !pairs.flat().includes(row));
    const fault =
      possible.length === 0
        ? 'A paired test needs two rows that are tested on the same examples: give both a test with a "corpus"'
        : 'Give each row a "name", and compare those';
    if (pairs.length === 0) throw new UserError(`${entry} cannot pair up ${listed(left)}. ${fault}`);
    if (left.length > 0) onNote?.(`warning: ${name}: ${entry} finds no partner for ${listed(left)}. ${fault}.`);
    return pairs.map(([a, b]): [number, number] => [rows.indexOf(a), rows.indexOf(b)]);
  });
}
