/** Measures each metric's agreement with Flickr8k's expert ratings, and with `--out` writes what the notebook shows. */
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { writeJson } from '../../src/io/atomic';
import { UserError } from '../../src/io/errors';
import { writeCsv } from '../../src/io/csv';
import { expertAgreement, readExpertRatings } from '../../src/metrics/agreement';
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
  out: { type: 'string' },
} as const;

function checkOf(score: string, measured: number): Check[] {
  const name = `${score}: Kendall's τ-c`;
  if (score in FLOORS) return [{ name, measured, least: FLOORS[score] }];
  return score in PUBLISHED ? [{ name, measured, least: PUBLISHED[score] - 0.01, most: PUBLISHED[score] + 0.01 }] : [];
}

report(async () => {
  const { positionals, values } = parseArgs({ allowPositionals: true, options: OPTIONS });
  const { images, out } = values;
  if (positionals.length !== 1) {
    throw new UserError(
      'Usage: node dist/tools/parity/experts.js FLICKR8K [--meteor-paraphrases FILE] [--images FOLDER] [--out FOLDER]',
    );
  }
  const rated = await readExpertRatings(positionals[0]);
  const options: ScoreOptions = {
    metrics: ['bleu', 'rouge', 'cider', 'meteor', 'spice', ...(images ? ['match'] : [])],
    meteorParaphrases: values['meteor-paraphrases'],
    resamples: 0,
    imageMatch: async (pairs) => (await import('../../src/vision/match.js')).imageMatch(pairs),
  };
  const { perExample, signature } = await scoreCaptions(images ? withPhotos(rated, images) : rated, options);
  const agreement = expertAgreement(rated, perExample);
  if (out) {
    const taus = agreement.map(({ score, tauC }) => ({ score, tau_c: tauC, published: PUBLISHED[score] }));
    const means = agreement.flatMap(({ score, meanByRating }) => meanByRating.map((row) => ({ score, ...row })));
    await writeCsv(join(out, 'expert-agreement.csv'), taus);
    await writeCsv(join(out, 'scores-by-rating.csv'), means);
    const patterns = rated.map(({ ratings }) => ratings.toSorted().join());
    const tally = [...new Set(patterns)].sort().map((pattern) => {
      const [lowest, middle, highest] = pattern.split(',').map(Number);
      return { lowest, middle, highest, pairs: patterns.filter((each) => each === pattern).length };
    });
    await writeCsv(join(out, 'expert-ratings.csv'), tally);
    const ratings = "Flickr8k's ExpertAnnotations.txt (Hodosh, Young and Hockenmaier 2013)";
    await writeJson(join(out, 'manifest.json'), { version: 1, ratings, pairs: rated.length, signature });
  }
  return agreement.flatMap(({ score, tauC }) => checkOf(score, tauC));
});
