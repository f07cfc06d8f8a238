/** A system's captions on its tests: from its model, from a committed run, from a file, or the guides themselves. */
import { type Examples, generate, trainedOnWarning } from '../core';
import type { TestItem } from '../data/test-items';
import { cachedJson } from '../io/checked-json';
import { fingerprint } from '../io/fingerprint';
import { seeded, shuffle } from '../io/random';
import { withObjects } from '../metrics/photo-files';
import type { ScoredCaption } from '../metrics/score';
import { loadModel, modelFingerprint } from '../stored/checkpoint';
import { CODE_HASH } from './code-hash';
import { dataPath, modelPath } from './corpora';
import { decodingOf, inputsOf } from './jobs';
import { outsideCaptions } from './outside-captions';
import { isTrained, partsOf, type Row } from './rows';
import { commitRun, committedRun, modelOf, type Run, runOf, type Written } from './runs';
import type { Workspace } from './workspace';

export interface TestCaption extends ScoredCaption {
  id: string;
  corpus: string;
  image: string;
  imageId?: string | number;
  guide: string;
  kind?: string;
}

/** What a system is asked in a test, on one corpus. */
interface Request {
  test: string;
  corpus: string;
  items: Examples;
  /** The items as a model sees them. */
  split: Examples;
  /** Made of all that a model's captions depend on, but for the model. It is the same on every machine. */
  key: string;
}

export interface Output {
  run?: Run;
  /** By test. */
  captions: Record<string, TestCaption[]>;
}

/** In a shuffled ring each photo takes its neighbour's place, so none keeps its own features. */
function withOthersPhotos(items: Examples): Examples {
  const ring = shuffle([...new Set(Array.from(items, ({ image }) => image))], seeded('shuffled photos'));
  const seen = new Map(ring.map((image, place) => [image, ring[(place + 1) % ring.length]]));
  return items.map((item) => ({ ...item, image: seen.get(item.image) as string }));
}

export async function requestsOf(workspace: Workspace, row: Row, tests: string[]): Promise<Request[]> {
  const [{ study }, requests] = [workspace, [] as Request[]];
  for (const test of new Set(tests))
    for (const [corpus] of partsOf(study, study.tests[test].corpus ?? row.corpus)) {
      const [prepared, items] = [await workspace.corpus(corpus), await workspace.items(corpus, test)];
      const [{ isStored, stampOf, keyOf }, inputs] = [prepared.features, inputsOf(study, row, prepared)];
      const split = study.tests[test].shufflePhotos ? withOthersPhotos(items) : items;
      const key = fingerprint([
        [Object.entries({ ...study.decoding, ...row.decoding }).sort(), study.modules?.hash],
        await Promise.all(inputs.map(stampOf)),
        Array.from(split, ({ image, guide }) => [image, guide, inputs.some(isStored) && keyOf(image)]),
      ]);
      if (items.length > 0) requests.push({ test, corpus, items, split, key });
    }
  return requests;
}

/** Without a run, the model is the row's untouched one. */
function modelCaptions(workspace: Workspace, row: Row, { split, key }: Request, run?: Run): Promise<Written> {
  const [{ study, options }, folder] = [workspace, modelPath(workspace.study, row.untouched ?? '')];
  const work = async (): Promise<Written> => {
    const model = await (run ? modelOf(workspace, row, run) : loadModel(folder));
    const decoding = { ...decodingOf(study, row.decoding), signal: options.signal };
    const generated = await generate(model, split, decoding).finally(model.dispose);
    return { captions: generated.map(({ caption }) => caption), warning: trainedOnWarning(model, split) };
  };
  const model = run ? [run.key, run.curve] : modelFingerprint(folder);
  return cachedJson('tests', [model, CODE_HASH, key], work, options.onNote);
}

/** For a row with one seed. It is trained if need be, and its run is then committed with these captions. */
export async function outputOf(
  workspace: Workspace,
  row: Row,
  tests: string[],
  warnOn?: (test: string) => (warning: string) => void,
): Promise<Output> {
  const [{ study }, requests] = [workspace, await requestsOf(workspace, row, tests)];
  const committed = isTrained(row) ? await committedRun(workspace, row, requests) : undefined;
  const run = isTrained(row) ? (committed?.run ?? (await runOf(workspace, row))) : undefined;
  const written = { ...committed?.written };
  const captions: Output['captions'] = Object.fromEntries(tests.map((test) => [test, []]));
  for (const request of requests) {
    const [{ test, corpus, key }, items] = [request, [...request.items] as TestItem[]];
    if (run || row.untouched) written[key] ??= await modelCaptions(workspace, row, request, run);
    const { captions: own, warning } = written[key] ?? {};
    if (warning) warnOn?.(test)(warning);
    const texts = row.captions ? await outsideCaptions(dataPath(study, row.captions), items) : own;
    const scored = items.map(({ image, imageId, guide, kind, caption, references = caption ? [caption] : [] }, at) => ({
      ...{ id: `${corpus} ${at}`, corpus, image, imageId, guide, kind, references },
      caption: texts ? texts[at] : guide, // The paper's "set output to T".
    }));
    const { objects } = study.corpora[corpus];
    const all = objects ? await withObjects(scored, dataPath(study, objects)) : scored;
    captions[test] = captions[test].concat(all as TestCaption[]);
  }
  if (run) await commitRun(workspace, run, written);
  return { run, captions };
}
