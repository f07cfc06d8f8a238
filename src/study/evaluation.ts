/** The statistics of a system's captions under each of a table's metrics. */
import { cachedJson } from '../io/checked-json';
import { fingerprint } from '../io/fingerprint';
import { sample, seeded } from '../io/random';
import { CATALOG, type MetricName } from '../metrics/catalog';
import { groupByImage } from '../metrics/metric';
import { captionStatistics, type OwnMetric, type ScoreOptions, type Statistics } from '../metrics/score';
import { imageMatch } from '../vision/match';
import type { TestCaption } from './captions';
import type { TableEntry } from './types';
import type { Workspace } from './workspace';

/** The captions that a metric can judge. They depend on the test alone, so all systems are scored on the same ones. */
function judgedBy(metric: string, captions: TestCaption[], { matchSample = Infinity }: TableEntry): TestCaption[] {
  const photos = groupByImage(captions.map(({ image }) => image)).map((group) =>
    group.map((position) => captions[position]),
  );
  if (metric === 'diversity') return photos.filter(({ length }) => length === 3).flat();
  if (metric === 'match')
    return sample(photos, matchSample, seeded('match'))
      .flat()
      .map((caption) => ({ ...caption, photo: JSON.stringify([caption.corpus, caption.image]) }));
  const { needs = [] } = CATALOG[metric as MetricName] ?? {};
  return captions.filter(
    ({ references, objects }) =>
      (references.length > 0 || !needs.includes('references')) && (objects || !needs.includes('objects')),
  );
}

function matcher(workspace: Workspace): ScoreOptions['imageMatch'] {
  const photo = async (id: string): Promise<Buffer> => {
    const [corpus, image] = JSON.parse(id) as string[];
    return (await workspace.corpus(corpus)).corpus.photo(image);
  };
  return async (pairs) => {
    const contents = [];
    // A photo that cannot be read is left for imageMatch to name.
    for (const id of new Set(pairs.map(({ photo }) => photo)))
      contents.push(await photo(id).then(fingerprint, () => null));
    const { signal, onNote } = workspace.options;
    const key = ['match', contents, pairs];
    return workspace.remember(key, () => cachedJson('tests', key, () => imageMatch(pairs, { photo, signal }), onNote));
  };
}

/** For each of the table's metrics that has anything to judge, the statistics of each seed's captions. */
export async function statisticsOf(
  workspace: Workspace,
  seeds: TestCaption[][],
  table: TableEntry,
  onWarning: (message: string) => void,
): Promise<Statistics[][]> {
  const statistics = table.metrics.map((): Statistics[] => []);
  for (const [place, name] of table.metrics.entries()) {
    const metric = name in CATALOG ? name : (workspace.study.modules?.exports[name] as OwnMetric);
    const options = { metrics: [metric], imageMatch: matcher(workspace), onWarning };
    for (const judged of seeds.map((captions) => judgedBy(name, captions, table)))
      if (judged.length > 0) statistics[place].push(await captionStatistics(judged, options));
  }
  return statistics.filter(({ length }) => length > 0);
}
