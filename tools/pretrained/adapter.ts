/**
 * Makes the adapter of the model `pretrained`: `node dist/tools/pretrained/adapter.js DATA`. It is trained on COCO, and
 * its data, prompt and length are chosen on Flickr8k's dev photos. Runs and captions are cached, so a second call goes on from the first.
 * Numbers after DATA make those runs alone, so that several processes can share the work; only a whole call ships.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createPretrained, dataset, type Examples, fit, openCorpus, type Pretrained } from '../../src';
import { type Progress, saveModel, scoreCaptions } from '../../src';
import { writeAtomically } from '../../src/io/atomic';
import { cachedJson } from '../../src/io/checked-json';
import { UserError } from '../../src/io/errors';
import { fingerprint } from '../../src/io/fingerprint';
import { cachePath } from '../../src/io/paths';
import { groupByImage } from '../../src/metrics/metric';
import { checkpointPath, modelFolder } from '../../src/stored/checkpoint';
import { writeTable } from '../../src/study/table-files';
import { imageMatch } from '../../src/vision/match';
import { runScript } from '../script';
import { captionsOf, OUT } from './captions';

const TRAINING = { batchSize: 16, rate: 1e-3, unguided: 0.1, dropout: 0, evaluations: 1 };
const DEV_SHARE = 0.15;

interface Run {
  prompt: string;
  steps: number;
  /** Of COCO's training photos. */
  share?: number;
  /** Of each photo's five: those that agree most with the other four. */
  captions?: number;
  /** It is decoded by the usual beam search, in place of its own. */
  plainSearch?: boolean;
}

type DevScores = Record<'CIDEr' | 'Match' | 'CHAIR_s' | 'Guide_verbatim' | 'photos', number>;

const ABOUT = 'Write one short caption about [the {guide} in ]this photo.';
const WITH_WORD = 'Describe this photo in one short sentence[ that has the word "{guide}"].';
const PLAIN = 'Write a short caption for this photo[ with the word {guide}].';
const RUNS: Run[] = [
  { prompt: ABOUT, steps: 0 },
  { prompt: WITH_WORD, steps: 0 },
  { prompt: PLAIN, steps: 80, share: 0.04, captions: 3, plainSearch: true },
  { prompt: PLAIN, steps: 450, share: 0.2, captions: 4, plainSearch: true },
  { prompt: PLAIN, steps: 450, share: 0.2, captions: 4 },
];

/** A caption that no other of its photo bears out often tells of what cannot be seen, and so teaches invention. */
async function mostAgreed(split: Examples, count: number): Promise<Examples> {
  const all = [...split];
  const photos = groupByImage(all.map(({ image }) => image)).filter(({ length }) => length > 1);
  const items = photos.flatMap((ids) =>
    ids.map((id) => ({ ...all[id], id, references: ids.flatMap((other) => (other === id ? [] : all[other].caption)) })),
  );
  const { perExample } = await scoreCaptions(items, { metrics: ['cider'], resamples: 0 });
  const kept = photos.flatMap((ids) => ids.sort((a, b) => perExample[b].CIDEr - perExample[a].CIDEr).slice(0, count));
  return split.filter((_, id) => kept.includes(id));
}

/** CIDEr against the captions that hold the guide. Flickr8k has no boxes, so CHAIR goes by all five captions. */
async function openDev(path: string): Promise<(model: Pretrained) => Promise<DevScores>> {
  const options = {
    guides: 'nouns',
    references: 'holding',
    features: {},
    sample: 0,
    heldOutSample: DEV_SHARE,
  } as const;
  const [{ dev, photo }, told] = [await dataset(path, options), new Map<string, string[]>()];
  for await (const { image, caption } of (await openCorpus(path)).examples())
    told.set(image, [...(told.get(image) ?? []), caption]);
  return async (model) => {
    const items = await captionsOf(model, dev);
    const withAll = items.map((item) => ({ ...item, references: told.get(item.image) ?? [], objects: [] }));
    const own = await scoreCaptions(items, {
      metrics: ['cider', 'match', 'guide'],
      imageMatch: (pairs) => cachedJson('tests', ['match', pairs], () => imageMatch(pairs, { photo })),
    });
    const { CHAIR_s } = (await scoreCaptions(withAll, { metrics: ['chair'] })).scores;
    const { CIDEr, Match, Guide_verbatim } = own.scores;
    return { CIDEr, Match, CHAIR_s, Guide_verbatim, photos: items.length };
  };
}

async function tuned(data: string, { plainSearch, ...run }: Run): Promise<Pretrained> {
  const { prompt, steps, share, captions = 5 } = run;
  const model = await createPretrained({ prompt });
  if (steps === 0) return model;
  const path = join(data, 'coco', 'annotations', 'captions_train2014.json');
  const { train } = await dataset(path, { guides: 'any', features: {}, sample: share, heldOutSample: 0 });
  const folder = cachePath('runs', `adapter-${fingerprint([run, TRAINING])}`);
  const onProgress = ({ step, loss }: Progress): void => console.error(`step ${step} of ${steps}: ${loss.toFixed(3)}`);
  await fit(model, await mostAgreed(train, captions), { ...TRAINING, steps, folder, onProgress });
  return plainSearch ? { ...model, search: undefined } : model;
}

/** How often another candidate is better, over the four scores. */
function defeats(own: DevScores, all: DevScores[]): number {
  const gains = (other: DevScores): number[] => [
    ...(['CIDEr', 'Match', 'Guide_verbatim'] as const).map((name) => other[name] - own[name]),
    own.CHAIR_s - other.CHAIR_s,
  ];
  return all.flatMap(gains).filter((gain) => gain > 0).length;
}

runScript(async () => {
  const [data, ...only] = process.argv.slice(2);
  if (!data || only.some((number) => !RUNS[Number(number)]))
    throw new UserError(
      `Usage: node dist/tools/pretrained/adapter.js DATA [RUN...], with runs from 0 to ${RUNS.length - 1}`,
    );
  const devScores = await openDev(join(data, 'flickr8k'));
  const tried = [];
  for (const run of only.length > 0 ? only.map((number) => RUNS[Number(number)]) : RUNS) {
    const model = await tuned(data, run);
    const folder = cachePath('runs', `adapter-${fingerprint(run)}`);
    await saveModel(folder, model);
    const { prompt, steps, share, captions, plainSearch } = run;
    tried.push({ folder, row: { prompt, steps, share, captions, plainSearch, ...(await devScores(model)) } });
    model.dispose();
  }
  const rows = tried.map(({ row }) => row);
  console.table(rows);
  if (only.length > 0) return;
  const trained = rows.filter(({ steps }) => steps > 0);
  const [best] = trained.sort((a, b) => defeats(a, rows) - defeats(b, rows) || b.CIDEr - a.CIDEr);
  await writeAtomically(
    checkpointPath(modelFolder('pretrained')),
    readFileSync(checkpointPath(tried[rows.indexOf(best)].folder)),
  );
  await writeTable(
    OUT,
    'choice',
    rows.map((row) => ({ ...row, chosen: row === best })),
  );
});
