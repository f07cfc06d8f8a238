/**
 * Makes the adapter of the model `pretrained`: `node dist/tools/pretrained/adapter.js DATA`. It is trained on COCO, and
 * its data, prompt and length are chosen on Flickr8k's dev photos. Runs and captions are cached, so a second call goes on from the first.
 * Numbers after DATA make those runs alone, so that several processes can share the work; only a whole call ships.
 */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createPretrained, dataset, type Examples, fit, openCorpus, type Pretrained } from '../../src';
import { loadModel, type Progress, saveModel, scoreCaptions, selfCritical } from '../../src';
import { samplePlace } from '../../src/data/prepared';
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
/** Of each photo's five: those that agree most with the other four. */
const CAPTIONS = 4;
const DEV_SHARE = 0.15;
const CHAIR_MARGIN = 0.03;

interface Run {
  name: string;
  /** A run starts from the base with this prompt, or goes on from the adapter of another run. */
  from: string | Run;
  steps: number;
  /** Of COCO's training photos: those that a sample of the second share has, and one of the first has not. */
  photos?: [number, number];
  /** It is self-critical, with a beam of this width. */
  beams?: number;
  rate?: number;
}

type DevScores = Record<'CIDEr' | 'Match' | 'CHAIR_s' | 'Guide_verbatim' | 'dev_photos', number>;

const PLAIN = 'Write a short caption for this photo[ with the word {guide}].';
const STYLE: Run = { name: 'style', from: PLAIN, steps: 450, photos: [0, 0.2] };
const MORE: Run = { name: 'more photos', from: STYLE, steps: 1000, photos: [0.2, 0.6] };
const RUNS: Run[] = [
  { name: 'asked about', from: 'Write one short caption about [the {guide} in ]this photo.', steps: 0 },
  { name: 'prompted', from: 'Describe this photo in one short sentence[ that has the word "{guide}"].', steps: 0 },
  STYLE,
  { name: 'short self-critical', from: STYLE, steps: 120, photos: [0.2, 0.28], beams: 4, rate: 2e-4 },
  MORE,
  { name: 'all photos', from: MORE, steps: 1000, photos: [0.6, 1], rate: 5e-4 },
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
    return { CIDEr, Match, CHAIR_s, Guide_verbatim, dev_photos: items.length };
  };
}

const folderOf = (run: Run): string => cachePath('runs', `adapter-${fingerprint([run, TRAINING, CAPTIONS])}`);

async function tuned(data: string, run: Run): Promise<Pretrained> {
  const [{ from, steps, photos: [skipped, share] = [0, 1], beams, rate = TRAINING.rate }, folder] = [
    run,
    folderOf(run),
  ];
  if (existsSync(checkpointPath(folder))) return (await loadModel(folder)) as Pretrained;
  const model = await (typeof from === 'string' ? createPretrained({ prompt: from }) : tuned(data, from));
  if (steps === 0) return model;
  const path = join(data, 'coco', 'annotations', 'captions_train2014.json');
  const { train } = await dataset(path, { guides: 'any', features: {}, sample: share, heldOutSample: 0 });
  const own = train.filter((example) => samplePlace(example) >= skipped);
  const onProgress = ({ step, loss }: Progress): void => console.error(`step ${step} of ${steps}: ${loss.toFixed(3)}`);
  const stage = beams ? { objective: selfCritical(own, { beams }), batchSize: 8 } : {};
  const settings = { ...TRAINING, ...stage, rate, steps, folder: join(folder, 'training'), onProgress };
  await fit(model, await mostAgreed(own, CAPTIONS), settings);
  await saveModel(folder, model);
  return model;
}

/** Whether a candidate has kept what the base knew: its image match is no lower, and it invents hardly more. */
const keepsUp = (own: DevScores, base: DevScores): boolean =>
  own.Match >= base.Match && own.CHAIR_s <= base.CHAIR_s + CHAIR_MARGIN;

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
    const { name, from, steps, photos, beams, rate } = run;
    const plan = {
      name,
      from: typeof from === 'string' ? from : from.name,
      steps,
      photos: photos?.join(' to '),
      beams,
      rate,
    };
    tried.push({ folder: folderOf(run), row: { ...plan, ...(await devScores(model)) } });
    model.dispose();
  }
  const rows = tried.map(({ row }) => row);
  console.table(rows);
  if (only.length > 0) return;
  const bases = rows.filter(({ steps }) => steps === 0);
  const able = rows.filter((row) => row.steps > 0 && bases.every((base) => keepsUp(row, base)));
  const [best] = able.sort((a, b) => b.CIDEr - a.CIDEr);
  if (!best) throw new UserError('No adapter keeps the image match and the CHAIR of its base, so none is shipped.');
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
