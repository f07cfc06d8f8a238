/** Compares the tokenizer and the metrics with what pycocoevalcap 1.2 gave. docs/metrics.md lists the folder's files. */
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { UserError } from '../../src/io/errors';
import { readJson } from '../../src/io/json';
import { readLines } from '../../src/io/lines';
import { readSystems } from '../../src/metrics/join';
import { scoreCaptions, type ScoredCaption } from '../../src/metrics/score';
import { countTuples, fScore, type Tuple } from '../../src/metrics/spice/scorer';
import { tokenize } from '../../src/text/tokenizer';
import { type Check, report } from './report';

interface Expected {
  corpus: Record<string, number>;
  images: Record<string, number>[];
}

const EXACT_SCORES = ['Bleu_1', 'Bleu_2', 'Bleu_3', 'Bleu_4', 'ROUGE_L', 'CIDEr'];
/** The scene-graph parser was developed on the images before this one. */
const FIRST_HELD_OUT = 500;

async function checkTokenizer(folder: string, file: string): Promise<Check> {
  let [captions, differing] = [0, 0];
  for await (const { text } of readLines(join(folder, file))) {
    const [caption, expected] = text.split('\t');
    captions++;
    if (tokenize(caption).join(' ') !== expected) differing++;
  }
  return { name: `${file}: captions that differ, of ${captions}`, measured: differing, most: 0 };
}

async function checkSet(folder: string, prefix: string, name: string, paraphrases?: string): Promise<Check[]> {
  const file = (base: string): string => join(folder, `${prefix}${base}.json`);
  const [captions] = await readSystems([file('candidates')], { references: file('references') });
  const expected = (await readJson(file('expected'))) as Expected;
  const meteor = ((await readJson(file('meteor-detail'))) as Expected).corpus;
  const metrics = ['bleu', 'rouge', 'cider', 'meteor'];
  const { scores, perExample } = await scoreCaptions(captions, { metrics, resamples: 0 });
  const within = (what: string, error: number, most: number): Check => ({
    name: `${name}: ${what}`,
    measured: Math.abs(error),
    most,
  });
  const checks = EXACT_SCORES.map((score) => {
    const errors = expected.images.map((image) => perExample[image.image_id][score] - image[score]);
    errors.push(scores[score] - expected.corpus[score]);
    return within(`${score}, largest error of any image or the corpus`, Math.max(...errors.map(Math.abs)), 1e-6);
  });
  checks.push(within('METEOR without paraphrases, corpus error', scores.METEOR - meteor.METEOR_noparaphrase, 0.001));
  if (paraphrases !== undefined) {
    const full = await scoreCaptions(captions, { metrics: ['meteor'], meteorParaphrases: paraphrases, resamples: 0 });
    checks.push(within('METEOR with paraphrases, corpus error', full.scores.METEOR - meteor.METEOR, 0.001));
  }
  if ('SPICE' in expected.corpus) checks.push(...(await checkSpice(folder, captions, expected)));
  return checks;
}

async function checkSpice(folder: string, captions: ScoredCaption[], expected: Expected): Promise<Check[]> {
  const tuples = (await readJson(join(folder, 'spice-tuples.json'))) as Record<string, Tuple[]>;
  const tuplesOf = (text: string): Tuple[] => tuples[tokenize(text).join(' ')];
  const scorer = captions.map(({ caption, references }) =>
    fScore(countTuples(tuplesOf(caption), references.flatMap(tuplesOf))),
  );
  const { perExample } = await scoreCaptions(captions, { metrics: ['spice'], resamples: 0 });
  const heldOut = expected.images.slice(FIRST_HELD_OUT);
  const [ours, theirs] = [heldOut.map((image) => perExample[image.image_id].SPICE), heldOut.map(({ SPICE }) => SPICE)];
  return [
    {
      name: 'SPICE, given the tuples: corpus error',
      measured: Math.abs(mean(scorer) - expected.corpus.SPICE),
      most: 0.001,
    },
    { name: 'SPICE, our parser, held out: corpus error', measured: Math.abs(mean(ours) - mean(theirs)), most: 0.015 },
    { name: 'SPICE, our parser, held out: correlation', measured: correlation(ours, theirs), least: 0.85 },
  ];
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value) / values.length;
}

function correlation(first: number[], second: number[]): number {
  const covariance = (x: number[], y: number[]): number =>
    mean(x.map((value, at) => value * y[at])) - mean(x) * mean(y);
  return covariance(first, second) / Math.sqrt(covariance(first, first) * covariance(second, second));
}

report(async () => {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { 'meteor-paraphrases': { type: 'string' } },
  });
  const [folder] = positionals;
  if (folder === undefined)
    throw new UserError('Usage: node dist/tools/parity/main.js FOLDER [--meteor-paraphrases FILE]');
  return [
    await checkTokenizer(folder, 'tokenized.tsv'),
    await checkTokenizer(folder, 'tokenized-made-up.tsv'),
    ...(await checkSet(folder, '', 'COCO', values['meteor-paraphrases'])),
    ...(await checkSet(folder, 'single-', 'one reference', values['meteor-paraphrases'])),
  ];
});
