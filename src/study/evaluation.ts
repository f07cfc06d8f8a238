/** A system's captions on a test, and their statistics under each metric. */
import { type Examples, generate, trainedOnWarning } from '../core';
import type { TestItem } from '../data/test-items';
import { cachedJson } from '../io/checked-json';
import { fingerprint } from '../io/fingerprint';
import { sample, seeded, shuffle } from '../io/random';
import { CATALOG, type MetricName } from '../metrics/catalog';
import { groupByImage } from '../metrics/metric';
import { withObjects } from '../metrics/photo-files';
import {
  captionStatistics,
  type OwnMetric,
  type ScoredCaption,
  type ScoreOptions,
  type Statistics,
} from '../metrics/score';
import { imageMatch } from '../vision/match';
import { CODE_HASH } from './code-hash';
import { dataPath } from './corpora';
import { decodingOf, inputsOf } from './jobs';
import { outsideCaptions } from './outside-captions';
import { partsOf, type Row, systemName } from './rows';
import { modelOf, type Run } from './runs';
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

/** In a shuffled ring each photo takes its neighbour's place, so none keeps its own features. */
function withOthersPhotos(items: Examples): Examples {
  const ring = shuffle([...new Set(Array.from(items, ({ image }) => image))], seeded('shuffled photos'));
  const seen = new Map(ring.map((image, place) => [image, ring[(place + 1) % ring.length]]));
  return items.map((item) => ({ ...item, image: seen.get(item.image) as string }));
}

async function modelCaptions(
  workspace: Workspace,
  row: Row,
  run: Run,
  name: string,
  testName: string,
): Promise<string[]> {
  const {
    study,
    options: { signal, onNote },
  } = workspace;
  const [corpus, items] = [await workspace.corpus(name), await workspace.items(name, testName)];
  const split = study.tests[testName].shufflePhotos ? withOthersPhotos(items) : items;
  const inputs = inputsOf(study, row, corpus);
  const key = [
    ...[run.folder, run.curve, CODE_HASH, row.decoding ?? {}],
    await Promise.all(inputs.map(corpus.features.stampOf)),
    Array.from(split, ({ image, guide }) => [image, guide, inputs.length > 0 && corpus.features.keyOf(image)]),
  ];
  const work = async (): Promise<{ captions: string[]; warning?: string }> => {
    const model = await modelOf(workspace, row, run);
    const generated = await generate(model, split, { ...decodingOf(study, row.decoding), signal }).finally(
      model.dispose,
    );
    return { captions: generated.map(({ caption }) => caption), warning: trainedOnWarning(model, split) };
  };
  const { captions, warning } = await cachedJson('tests', key, work, onNote);
  if (warning) onNote?.(`warning: ${systemName(row)}, on ${testName}: ${warning}`);
  return captions;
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
    const items: TestItem[] = [...(await workspace.items(name, testName))];
    const outside = row.captions && (await outsideCaptions(dataPath(study, row.captions), items));
    const captions =
      outside || (run ? await modelCaptions(workspace, row, run, name, testName) : items.map(({ guide }) => guide));
    const scored = items.map(
      ({ image, imageId, guide, kind, caption, references = caption ? [caption] : [] }, index) => ({
        id: `${name} ${index}`,
        corpus: name,
        image,
        imageId,
        guide,
        kind,
        references,
        caption: captions[index],
      }),
    );
    const { objects } = study.corpora[name];
    results.push(objects ? await withObjects(scored, dataPath(study, objects)) : scored);
  }
  return results.flat() as TestCaption[];
}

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
    return cachedJson('tests', ['match', contents, pairs], () => imageMatch(pairs, { photo, signal }), onNote);
  };
}

/** One entry for each of the table's metrics that has anything to judge. */
export async function statisticsOf(
  workspace: Workspace,
  captions: TestCaption[],
  table: TableEntry,
): Promise<Statistics[]> {
  const statistics = [];
  for (const name of table.metrics) {
    const judged = judgedBy(name, captions, table);
    const metric = name in CATALOG ? name : (workspace.study.modules?.exports[name] as OwnMetric);
    if (judged.length > 0)
      statistics.push(await captionStatistics(judged, { metrics: [metric], imageMatch: matcher(workspace) }));
  }
  return statistics;
}
