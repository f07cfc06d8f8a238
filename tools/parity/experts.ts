/** Measures each metric's agreement with Flickr8k's expert ratings, and with `--out` writes what the notebook shows. */
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { writeJson } from '../../src/io/atomic';
import { UserError } from '../../src/io/errors';
import { readJson } from '../../src/io/json';
import { writeCsv } from '../../src/io/tables';
import { expertAgreement, type RatedCaption, readExpertRatings } from '../../src/metrics/agreement';
import { withPhotos } from '../../src/metrics/photo-files';
import { scoreCaptions, type ScoreOptions } from '../../src/metrics/score';
import { type Check, report } from './report';

/** τ-c of the reference implementations on the same pairs. */
const PUBLISHED: Record<string, number> = { Bleu_4: 0.308, ROUGE_L: 0.323, METEOR: 0.418, CIDEr: 0.439, SPICE: 0.45 };
/** For the scores that have no implementation to equal. */
const FLOORS: Record<string, number> = { SPICE: 0.42, Match: 0.53 };

const OPTIONS = {
  'meteor-paraphrases': { type: 'string' },
  images: { type: 'string' },
  cosines: { type: 'string' },
  out: { type: 'string' },
} as const;

/** `path` holds a JSON list with a cosine for each line of ExpertAnnotations.txt, which saves embedding again. */
async function storedCosines(path: string, rated: RatedCaption[]): Promise<number[]> {
  const stored = (await readJson(path)) as unknown[];
  return rated.map(({ id }) => {
    const cosine = stored[Number(id) - 1];
    if (typeof cosine !== 'number') throw new UserError(`${path}: no cosine for line ${id} of the ratings.`);
    return cosine;
  });
}

function checkOf(score: string, measured: number): Check[] {
  const name = `${score}: Kendall's τ-c`;
  if (score in FLOORS) return [{ name, measured, least: FLOORS[score] }];
  return score in PUBLISHED ? [{ name, measured, least: PUBLISHED[score] - 0.01, most: PUBLISHED[score] + 0.01 }] : [];
}

report(async () => {
  const { positionals, values } = parseArgs({ allowPositionals: true, options: OPTIONS });
  const { images, cosines, out } = values;
  if (positionals.length !== 1 || (cosines && !images)) {
    throw new UserError(
      'Usage: tools/parity/experts.ts FLICKR8K [--meteor-paraphrases FILE] [--images FOLDER [--cosines FILE]] [--out FOLDER]',
    );
  }
  const rated = await readExpertRatings(positionals[0]);
  const options: ScoreOptions = {
    metrics: ['bleu', 'rouge', 'cider', 'meteor', 'spice', ...(images ? ['match'] : [])],
    meteorParaphrases: values['meteor-paraphrases'],
    resamples: 0,
    imageMatch: async (pairs) =>
      cosines ? storedCosines(cosines, rated) : (await import('../../src/vision/match.js')).imageMatch(pairs),
  };
  const { perExample, signature } = await scoreCaptions(images ? withPhotos(rated, images) : rated, options);
  const agreement = expertAgreement(rated, perExample);
  if (out) {
    const taus = agreement.map(({ score, tauC }) => ({ score, tau_c: tauC, published: PUBLISHED[score] }));
    const means = agreement.flatMap(({ score, meanByRating }) => meanByRating.map((row) => ({ score, ...row })));
    await writeCsv(join(out, 'expert-agreement.csv'), taus);
    await writeCsv(join(out, 'scores-by-rating.csv'), means);
    const ratings = "Flickr8k's ExpertAnnotations.txt (Hodosh, Young and Hockenmaier 2013)";
    await writeJson(join(out, 'manifest.json'), { version: 1, ratings, pairs: rated.length, signature });
  }
  return agreement.flatMap(({ score, tauC }) => checkOf(score, tauC));
});
