/** A system's captions on a test, and their statistics under each metric. */
import { existsSync } from 'node:fs';
import { writeJson } from '../io/atomic';
import { fingerprint } from '../io/fingerprint';
import { readJson } from '../io/json';
import { cachePath } from '../io/paths';
import { sample, seeded } from '../io/random';
import { CATALOG, type MetricName } from '../metrics/catalog';
import { groupByImage } from '../metrics/metric';
import { withObjects } from '../metrics/photo-files';
import { captionStatistics, type ScoredCaption, type ScoreOptions, type Statistics } from '../metrics/score';
import { loadModel } from '../model/checkpoint';
import { ready } from '../tensor/backend';
import { imageMatch } from '../vision/match';
import { dataPath } from './corpora';
import { checkInputs } from './jobs';
import { outsideCaptions } from './outside-captions';
import type { PreparedCorpus } from './prepared';
import { partsOf, type Row } from './rows';
import { captionItems, type Run } from './runs';
import { type TestItem, testItems } from './test-items';
import type { TableEntry } from './types';
import type { Workspace } from './workspace';

export interface TestCaption extends ScoredCaption {
  id: string;
  corpus: string;
  image: string;
  imageId?: string | number;
  guide: string;
  kind?: string;
}

async function cached<T>(key: unknown[], work: () => Promise<T>): Promise<T> {
  const path = cachePath('tests', `${fingerprint(key)}.json`);
  if (!existsSync(path)) await writeJson(path, await work());
  return (await readJson(path)) as T;
}

async function captionsOf(
  workspace: Workspace,
  row: Row,
  run: Run | undefined,
  corpus: PreparedCorpus,
  items: TestItem[],
): Promise<string[]> {
  if (row.captions) return outsideCaptions(dataPath(workspace.study, row.captions), items);
  if (!run) return items.map(({ guide }) => guide);
  checkInputs(corpus, run.model.images);
  const asked = items.map(({ guide, seen }) => [guide, seen]);
  const stamps = run.model.images.map(({ name }) => corpus.features.fileStamps[name]);
  return cached(['captions', run.folder, run.code, run.curve, row.decoding ?? {}, stamps, asked], async () => {
    await ready();
    const model = loadModel(run.folder);
    return captionItems(workspace, model, corpus, items, row.decoding).finally(() => model.parameters.dispose());
  });
}

/** With neither a run nor a file, each caption is its guide: the paper's "set output to T". */
export async function testCaptions(
  workspace: Workspace,
  row: Row,
  run: Run | undefined,
  testName: string,
): Promise<TestCaption[]> {
  const { study } = workspace;
  const test = study.tests[testName];
  const results: ScoredCaption[][] = [];
  for (const [name] of partsOf(study, test.corpus ?? row.corpus)) {
    const corpus = await workspace.corpus(name);
    const items = await workspace.once(['items', name, testName], () => testItems(corpus, test));
    const captions = await captionsOf(workspace, row, run, corpus, items);
    const scored = items.map(({ image, imageId, guide, kind, references }, index) => ({
      id: `${name} ${index}`,
      corpus: name,
      image,
      imageId,
      guide,
      kind,
      references,
      caption: captions[index],
    }));
    const { objects } = study.corpora[name];
    results.push(objects ? await withObjects(scored, dataPath(study, objects)) : scored);
  }
  return results.flat() as TestCaption[];
}

/** The captions that a metric can judge. They depend on the test alone, so all systems are scored on the same ones. */
function judgedBy(metric: MetricName, captions: TestCaption[], { matchSample = Infinity }: TableEntry): TestCaption[] {
  const photos = groupByImage(captions.map(({ image }) => image)).map((group) =>
    group.map((position) => captions[position]),
  );
  if (metric === 'diversity') return photos.filter(({ length }) => length === 3).flat();
  if (metric === 'match')
    return sample(photos, matchSample, seeded('match'))
      .flat()
      .map((caption) => ({ ...caption, photo: JSON.stringify([caption.corpus, caption.image]) }));
  const { needs } = CATALOG[metric];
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
    return cached(['match', contents, pairs], () => imageMatch(pairs, { photo, signal: workspace.options.signal }));
  };
}

/** One entry for each of the table's metrics that has anything to judge. */
export async function statisticsOf(
  workspace: Workspace,
  captions: TestCaption[],
  table: TableEntry,
): Promise<Statistics[]> {
  const statistics = [];
  for (const metric of table.metrics) {
    const judged = judgedBy(metric, captions, table);
    if (judged.length > 0)
      statistics.push(await captionStatistics(judged, { metrics: [metric], imageMatch: matcher(workspace) }));
  }
  return statistics;
}
