/** A table's scores by kind of guide: seen or unseen in training; object, concept or action. */
import type { Statistics } from '../metrics/score';
import { modelText } from '../text/vocabulary';
import type { Cells } from './types';
import type { TestCaption } from './captions';
import { type RowResult, scoreCells } from './tables';

function only(statistics: Statistics, ids: Set<string>): Statistics {
  const kept = <T>(values: T[]): T[] => values.filter((_, position) => ids.has(statistics.ids[position]));
  const rows = Object.fromEntries(Object.entries(statistics.rows).map(([name, values]) => [name, kept(values)]));
  return { ...statistics, rows, ids: kept(statistics.ids), images: kept(statistics.images) };
}

export async function breakdownCells(results: RowResult[]): Promise<Cells[]> {
  const cells: Cells[] = [];
  for (const { system, guides, tests } of results) {
    const [{ test, captions: seeds, statistics }] = tests;
    const isIn = (group: string, { guide, kind }: TestCaption): boolean =>
      kind === group || (!!guides && group === (guides.has(modelText(guide)) ? 'seen' : 'unseen'));
    for (const group of ['seen', 'unseen', 'object', 'concept', 'action']) {
      const ids = new Set(seeds[0].filter((caption) => isIn(group, caption)).map(({ id }) => id));
      // Diversity is of a photo's captions together, so a part of them has none.
      const parts = statistics
        .map((seeds) => seeds.map((each) => only(each, ids)))
        .filter(([{ ids, rows }]) => ids.length > 0 && !rows.diversity);
      if (ids.size > 0)
        cells.push({ system, test, guides: group, count: ids.size, ...(await scoreCells(parts, ids.size)) });
    }
  }
  return cells;
}
