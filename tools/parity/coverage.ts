/** Treats a scored corpus as the population, draws test sets from it, and counts how often the error bars are right. */
import { parseArgs } from 'node:util';
import { UserError } from '../../src/io/errors';
import { pick, seeded } from '../../src/io/random';
import { CATALOG } from '../../src/metrics/catalog';
import { readSystems } from '../../src/metrics/join';
import { sumRows } from '../../src/metrics/metric';
import { bootstrapIntervals, randomizationTest } from '../../src/metrics/resampling';
import { captionStatistics } from '../../src/metrics/score';
import { type Check, report } from './report';

const SCORES = { bleu: 'Bleu_4', rouge: 'ROUGE_L', cider: 'CIDEr', meteor: 'METEOR' } as const;
const [TRIALS, PHOTOS, RESAMPLES] = [1000, 200, 1000];

async function simulate(name: keyof typeof SCORES, population: number[][]): Promise<Check[]> {
  const { aggregate } = await CATALOG[name].load({});
  const score = SCORES[name];
  const truth = aggregate(sumRows(population), population.length)[score];
  const random = seeded('coverage', name);
  const images = Array.from({ length: PHOTOS }, (_, photo) => String(photo));
  let [covered, rejected] = [0, 0];
  for (let seed = 0; seed < TRIALS; seed++) {
    const [first, second] = [0, 1].map(() => images.map(() => pick(population, random)));
    const [low, high] = bootstrapIntervals(first, images, aggregate, { resamples: RESAMPLES, seed })[score];
    if (low <= truth && truth <= high) covered++;
    if (randomizationTest(first, second, images, aggregate, { resamples: RESAMPLES, seed })[score] <= 0.05) rejected++;
  }
  return [
    { name: `${score}: intervals that cover the true value`, measured: covered / TRIALS, least: 0.93, most: 0.97 },
    { name: `${score}: true nulls rejected at 0.05`, measured: rejected / TRIALS, least: 0.03, most: 0.07 },
  ];
}

report(async () => {
  const [references, candidates] = parseArgs({ allowPositionals: true }).positionals;
  if (candidates === undefined) throw new UserError('Usage: node dist/tools/parity/coverage.js REFERENCES CANDIDATES');
  const [captions] = await readSystems([candidates], { references });
  const names = Object.keys(SCORES) as (keyof typeof SCORES)[];
  const { rows } = await captionStatistics(captions, { metrics: names });
  const checks: Check[] = [];
  for (const name of names) checks.push(...(await simulate(name, rows[name]!)));
  return checks;
});
