/** A table's scores by kind of guide: seen or unseen in training; object, concept or action. */
import { type Statistics, summarizeStatistics } from '../metrics/score';
import { modelText } from '../text/vocabulary';
import type { Cells } from './table-files';
import { type RowResult, scoreCells } from './tables';

function only(statistics: Statistics, ids: Set<string>): Statistics {
  const kept = <T>(values: T[]): T[] => values.filter((_, position) => ids.has(statistics.ids[position]));
  const rows = Object.fromEntries(Object.entries(statistics.rows).map(([name, values]) => [name, kept(values)]));
  return { ...statistics, rows, ids: kept(statistics.ids), images: kept(statistics.images) };
}

export async function breakdownCells(results: RowResult[]): Promise<Cells[]> {
  const cells: Cells[] = [];
  for (const { system, guides, tests } of results) {
    const [{ test, captions, statistics }] = tests;
    const groups = captions.map(({ guide, kind }) => [
      guides && (guides.has(modelText(guide)) ? 'seen' : 'unseen'),
      kind,
    ]);
    for (const group of ['seen', 'unseen', 'object', 'concept', 'action']) {
      const ids = new Set(captions.filter((_, index) => groups[index].includes(group)).map(({ id }) => id));
      // Diversity is of a photo's captions together, so a part of them has none.
      const parts = statistics
        .map((each) => only(each, ids))
        .filter(({ ids, rows }) => ids.length > 0 && !rows.diversity);
      const summaries = await Promise.all(parts.map((part) => summarizeStatistics(part)));
      if (ids.size > 0)
        cells.push(Object.assign({ system, test, guides: group, count: ids.size }, ...summaries.map(scoreCells)));
    }
  }
  return cells;
}
