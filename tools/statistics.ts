/** Makes results/photos/statistics: the survey of the study's guides, and of the paper's own corpora as text. */
import { join } from 'node:path';
import { Command } from 'commander';
import { guideSource } from '../src/corpus/guides';
import { openCorpus } from '../src/corpus/open';
import { type PaperCorpus, paperTables } from '../src/corpus/paper';
import { countCorpus } from '../src/corpus/statistics';
import type { Corpus } from '../src/corpus/types';
import { writeCsv } from '../src/io/csv';
import { UserError } from '../src/io/errors';
import { type ScoredCaption, scoreCaptions } from '../src/metrics/score';
import { missingFiles } from '../src/study/corpora';
import { loadStudy } from '../src/study/load';
import { surveyOf, surveyStudy } from '../src/study/survey';
import { surveyFolder, writeSurvey } from '../src/study/survey-files';
import { OUTPUT_IS_GUIDE } from '../src/study/types';
import { runScript } from './script';

const TEXTS = [
  {
    name: 'CC validation',
    standsFor: 'CC',
    guides: 'salient',
    path: 'conceptual-captions/Validation_GCC-1.1.0-Validation.tsv',
  },
  { name: 'VG sample', standsFor: 'VG', guides: 'given', path: 'visual-genome/regions.tsv' },
] as const;

/** Table 4's first row: each example's guide is scored as its caption. An example with no guide is left out. */
async function outputIsGuide(corpus: Corpus, guides: string, standsFor: PaperCorpus): Promise<object[]> {
  const captions: ScoredCaption[] = [];
  for await (const example of corpus.examples()) {
    const [caption] = guideSource(guides).candidates(example);
    if (caption) captions.push({ id: captions.length, image: example.image, caption, references: [example.caption] });
  }
  const { scores, intervals, signature } = await scoreCaptions(captions, {
    metrics: ['cider', 'spice', 'rouge', 'meteor'],
  });
  const paper = paperTables().table4.find((row) => row.corpus === standsFor && row.variant === OUTPUT_IS_GUIDE);
  return (['CIDEr', 'SPICE', 'ROUGE_L', 'METEOR'] as const).map((metric) => {
    const [ours, low, high] = [scores[metric], ...intervals[metric]].map((value) => Number(value.toFixed(4)));
    return { metric, ours, low, high, paper: paper?.[metric], signature };
  });
}

runScript(async () => {
  const options = new Command('statistics')
    .requiredOption('--data <folder>', `holds the study's corpora, ${TEXTS.map(({ path }) => path).join(' and ')}`)
    .option('--no-labels', 'keep the saved coverage of test guides, which needs the detector and the labeller')
    .option('--no-scores', 'keep the saved scores of "output = T"')
    .parse()
    .opts<{ data: string; labels: boolean; scores: boolean }>();
  const [study, folder] = [await loadStudy('photos', { data: options.data }), surveyFolder('photos')];
  const missing = missingFiles(study, study.statistics?.corpora);
  if (missing.length > 0) throw new UserError(`Missing: ${missing.join(', ')}.`);
  const survey = await surveyStudy(study, { labelPhotos: options.labels, onNote: console.error });
  const corpora = survey.corpora.filter(({ corpus }) => corpus in study.corpora);
  const scores: object[] = [];
  for (const { name, standsFor, guides, path } of TEXTS) {
    const corpus = await openCorpus(join(options.data, path), { splits: 'undrawn' });
    corpora.push(surveyOf(name, standsFor, await countCorpus(corpus, { source: guideSource(guides) })));
    const rows = options.scores ? await outputIsGuide(corpus, guides, standsFor) : [];
    scores.push(...rows.map((row) => ({ corpus: name, ...row })));
  }
  await writeSurvey(folder, { corpora, coverage: survey.coverage });
  if (options.scores) await writeCsv(join(folder, 'output-is-guide.csv'), scores);
});
