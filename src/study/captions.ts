/** A system's captions on its tests: from its model, from a committed run, from a file, or the guides themselves. */
import { evaluate, type Examples, generate, trainedOnWarning } from '../core';
import { outsideCaptions } from '../data/outside-captions';
import { type TestItem, withOthersPhotos } from '../data/test-items';
import { cachedJson } from '../io/checked-json';
import { fingerprint } from '../io/fingerprint';
import { withObjects } from '../metrics/photo-files';
import type { ScoredCaption } from '../metrics/score';
import { loadModel, modelFingerprint } from '../stored/checkpoint';
import { dataPath } from './corpora';
import { decodingOf, inputsOf } from './jobs';
import { startOf } from './needs';
import { isTrained, partsOf, type Row } from './rows';
import { codeOf, commitRun, committedRun, modelOf, type Run, runOf, type Written } from './runs';
import type { Workspace } from './workspace';

export interface TestCaption extends ScoredCaption {
  id: string;
  corpus: string;
  image: string;
  imageId?: string | number;
  /** The id by which its references are grouped, if they are. */
  group?: string;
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
  /** Extracts the features that the model reads. */
  extract(): Promise<void>;
}

export interface Output {
  run?: Run;
  /** By test. */
  captions: Record<string, TestCaption[]>;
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
      const extract = (): Promise<void> => prepared.extract(study.tests[test].split, inputs);
      if (items.length > 0) requests.push({ test, corpus, items, split, key, extract });
    }
  return requests;
}

/** Without a run, the model is the row's untouched one. */
function modelCaptions(workspace: Workspace, row: Row, request: Request, run?: Run): Promise<Written> {
  const { test, corpus, split, key, extract } = request;
  const [{ study, options }, start] = [workspace, startOf(workspace.study, row) as string];
  const references = Array.from(split, (item) => item.references ?? (item.caption ? [item.caption] : []));
  const work = async (): Promise<Written> => {
    await extract();
    const model = await (run ? modelOf(workspace, row, run) : loadModel(start));
    const what = `${run?.name ?? row.untouched}, test ${test} on ${corpus}`;
    const onProgress = (done: number, total: number): void => options.onCaptioning?.(what, done, total);
    const decoding = { ...decodingOf(study, row.decoding), onProgress, signal: options.signal };
    const { captions, perExample } = await (
      references.some(({ length }) => length > 0)
        ? evaluate(model, split, { ...decoding, metrics: ['cider'], resamples: 0, onWarning() {} })
        : generate(model, split, decoding).then((captions) => ({ captions, perExample: undefined }))
    ).finally(model.dispose);
    return {
      captions: captions.map(({ caption }) => caption),
      cider: captions.map((_, at) => (perExample?.[at] ? Number(perExample[at].CIDEr.toFixed(3)) : null)),
      warning: trainedOnWarning(model, split),
    };
  };
  // A stale run keeps its captions, as it keeps its weights.
  const model = run ? [run.key, run.curve, run.code] : [modelFingerprint(start), codeOf(study, row)];
  return cachedJson('tests', [model, key, references], work, options.onNote);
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
    const scored = items.map(({ image, imageId, id: group, guide, kind, caption, references }, at) => ({
      ...{ id: `${corpus} ${at}`, corpus, image, imageId, group, guide, kind },
      references: references ?? (caption ? [caption] : []),
      caption: texts ? texts[at] : guide, // The paper's "set output to T".
    }));
    const { objects } = study.corpora[corpus];
    const all = objects ? await withObjects(scored, dataPath(study, objects)) : scored;
    captions[test] = captions[test].concat(all as TestCaption[]);
  }
  if (run) await commitRun(workspace, run, written);
  return { run, captions };
}
