/**
 * Fits `caption --check-guide` on a corpus, or measures it on one: `node dist/tools/guide-check.js fit|measure CORPUS`.
 * It takes the photos whose feature `siglip` is in the store, so run `extract` first.
 */
import { progressReporter } from '../apps/cli/progress';
import { columns } from '../apps/cli/output';
import { CALIBRATION, logistic, readCalibration, signalsOf, UNLIKELY } from '../src/captioning/guide-check';
import { guideSource, mentions } from '../src/corpus/guides';
import { openCorpus } from '../src/corpus/open';
import type { Example } from '../src/corpus/types';
import { UserError } from '../src/io/errors';
import { fingerprint } from '../src/io/fingerprint';
import { sample, seeded } from '../src/io/random';
import { writeSafetensors } from '../src/io/safetensors';
import { mean } from '../src/metrics/seeds';
import { readFeatures } from '../src/vision/extraction';
import { embedLabels } from '../src/vision/label-list';
import { openStore } from '../src/vision/registry';
import { runScript } from './script';

const GUIDES = 1500;
const NEWTON_STEPS = 20;

interface Photo {
  embedding: Float32Array;
  examples: Example[];
}

/** A photo's embedding and a guide's. */
interface Pair {
  photo: Float32Array;
  guide: Float32Array;
  isPresent: boolean;
}

async function storedPhotos(path: string): Promise<Photo[]> {
  const [corpus, siglip] = [await openCorpus(path, { splits: 'undrawn' }), openStore('siglip')];
  const byImage = new Map<string, Example[]>();
  for await (const example of corpus.examples())
    byImage.set(example.image, [...(byImage.get(example.image) ?? []), example]);
  const photos: Photo[] = [];
  for (const [image, examples] of byImage) {
    const key = fingerprint(await corpus.photo(image));
    if (siglip.has(key)) photos.push({ embedding: readFeatures({ siglip }, ['siglip'], key).siglip, examples });
  }
  console.log(`${photos.length} of the ${byImage.size} photos are in the store.`);
  if (photos.length < 100) throw new UserError(`That is too few. Run: guided-captioning extract ${path}`);
  return photos;
}

/** Each guide is a run of nouns from a photo's captions. It meets that photo, and one whose captions do not mention it. */
async function pairsOf(photos: Photo[]): Promise<Pair[]> {
  const random = seeded('guide check');
  const nouns = photos.flatMap((photo) =>
    [...new Set(photo.examples.flatMap(guideSource('nouns').candidates))].map((label) => ({ photo, label })),
  );
  const drawn = sample(nouns, GUIDES, random);
  const [labels, progress] = [drawn.map(({ label }) => ({ label })), progressReporter()];
  const embedded = await embedLabels(labels, (done, total) => progress(done, total, 'guides'));
  return drawn.flatMap(({ photo, label }, place) => {
    const lacksIt = ({ examples }: Photo): boolean => !examples.some(({ caption }) => mentions(caption, label));
    const other = sample(photos, photos.length, random).find((each) => each !== photo && lacksIt(each));
    const guide = embedded[place].embedding;
    return other ? [photo, other].map((each) => ({ photo: each.embedding, guide, isPresent: each === photo })) : [];
  });
}

/** Of the vectors scaled to length 1. */
function meanDirection(vectors: Float32Array[]): Float32Array {
  const lengths = vectors.map((vector) => Math.hypot(...vector));
  return vectors[0].map((_, place) => mean(vectors.map((vector, row) => vector[place] / lengths[row])));
}

/** The x of Ax = b, from the rows of [A | b], by elimination. A is positive definite, so no pivot is 0. */
function solve(rows: number[][]): number[] {
  for (const pivot of rows.keys()) {
    const scaled = rows[pivot].map((value) => value / rows[pivot][pivot]);
    rows = rows.map((row, at) => (at === pivot ? scaled : row.map((value, to) => value - row[pivot] * scaled[to])));
  }
  return rows.map((row) => row[rows.length]);
}

/** The weights of greatest likelihood, by Newton's method. */
function logisticRegression(signals: number[][], truths: boolean[]): number[] {
  let weights = signals[0].map(() => 0);
  for (let step = 0; step < NEWTON_STEPS; step++) {
    const found = signals.map((row) => logistic(row, weights));
    const curvature = (i: number, j: number): number =>
      mean(signals.map((row, at) => row[i] * row[j] * found[at] * (1 - found[at])));
    const slope = (i: number): number => mean(signals.map((row, at) => row[i] * (Number(truths[at]) - found[at])));
    const change = solve(weights.map((_, i) => [...weights.map((_, j) => curvature(i, j)), slope(i)]));
    weights = weights.map((weight, i) => weight + change[i]);
  }
  return weights;
}

async function fit(pairs: Pair[]): Promise<void> {
  const means = {
    meanPhoto: meanDirection([...new Set(pairs.map(({ photo }) => photo))]),
    meanGuide: meanDirection(pairs.map(({ guide }) => guide)),
  };
  const signals = pairs.map(({ photo, guide }) => signalsOf(photo, guide, means));
  const truths = pairs.map(({ isPresent }) => isPresent);
  const weights = Float32Array.from(logisticRegression(signals, truths));
  const arrays = Object.entries({ ...means, weights }).map(([name, values]) => [
    name,
    { shape: [values.length], values },
  ]);
  await writeSafetensors(CALIBRATION, Object.fromEntries(arrays), { format: 'guided-captioning/guide-check@1' });
  console.log(`Weights: ${Array.from(weights, (weight) => weight.toFixed(2)).join(', ')}`);
}

function measure(pairs: Pair[]): void {
  const calibration = readCalibration();
  const scored = pairs.map(({ photo, guide, isPresent }) => {
    const signals = signalsOf(photo, guide, calibration);
    return { cosine: signals[0], probability: logistic(signals, calibration.weights), isPresent };
  });
  const [present, absent] = [true, false].map((truth) => scored.filter(({ isPresent }) => isPresent === truth));
  // The AUC is the chance that a guide that is there scores above one that is not.
  const auc = (score: 'cosine' | 'probability'): string =>
    mean(present.map((one) => absent.filter((other) => other[score] < one[score]).length / absent.length)).toFixed(3);
  const share = (rows: typeof scored, holds: (row: (typeof scored)[number]) => boolean): string =>
    `${((100 * rows.filter(holds).length) / rows.length).toFixed(1)}%`;
  const warned = [absent, present].map((rows) => share(rows, ({ probability }) => probability < UNLIKELY));
  const fifths = [0, 1, 2, 3, 4].map((fifth) => {
    const rows = scored.filter(({ probability }) => Math.min(4, Math.floor(5 * probability)) === fifth);
    const claimed = `${(100 * mean(rows.map(({ probability }) => probability))).toFixed(1)}%`;
    return [`${20 * fifth} to ${20 * fifth + 20}%`, `${rows.length}`, claimed, share(rows, (row) => row.isPresent)];
  });
  console.log(`AUC ${auc('probability')} on ${present.length} guides; of the cosine alone, ${auc('cosine')}.`);
  console.log(`Warned of: ${warned[0]} of the absent guides, and ${warned[1]} of those that are there.`);
  console.log(columns([['probability', 'pairs', 'mean', 'there'], ...fifths]));
}

runScript(async () => {
  const [step, corpus] = process.argv.slice(2);
  if (!corpus || !['fit', 'measure'].includes(step))
    throw new UserError('Usage: node dist/tools/guide-check.js fit|measure CORPUS');
  const pairs = await pairsOf(await storedPhotos(corpus));
  if (step === 'fit') await fit(pairs);
  measure(pairs);
});
