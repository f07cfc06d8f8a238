/** What the notebooks on statistics and entropy show: a study's guides, counted, or reopened from its results. */
import { guideSource } from '../corpus/guides';
import {
  type CorpusCounts,
  type CorpusStatistics,
  countCorpus,
  type Coverage,
  coverage,
  rankGuides,
  statisticsOf,
} from '../corpus/statistics';
import { isSynthetic, missingFiles, openStudyCorpus } from './corpora';
import { needsOf } from './needs';
import { labelKindOf } from './prepared';
import type { Reporter } from './reporter';
import { readSurvey, surveyFolder } from './survey-files';
import { testItems } from './test-items';
import { NO_GUIDES, type Study } from './types';
import { Workspace } from './workspace';

export interface CorpusSurvey extends CorpusStatistics {
  corpus: string;
  /** The paper's corpus that it compares with. */
  standsFor?: 'CC' | 'VG';
  /** Each guide with its count, commonest first. */
  guides: [string, number][];
}

export interface Survey {
  /** One sentence on where the figures come from. */
  origin: string;
  corpora: CorpusSurvey[];
  /** Table 3, with the distinct test guides that were no guide in training. */
  coverage: (Coverage & { test: string; corpus: string; unseen: string[] })[];
}

export interface SurveyOptions extends Reporter {
  /** Find the test guides anew, which runs the detector and the labeller on every test photo. Scenes always do. */
  labelPhotos?: boolean;
}

export function surveyOf(corpus: string, standsFor: string | undefined, counts: CorpusCounts): CorpusSurvey {
  const paper = standsFor === 'CC' || standsFor === 'VG' ? standsFor : undefined;
  return { corpus, standsFor: paper, ...statisticsOf(counts), guides: rankGuides(counts.guides) };
}

async function countTraining(study: Study, corpus: string, { signal }: Reporter): Promise<CorpusCounts> {
  const { guides = NO_GUIDES } = study.corpora[corpus];
  const source = guides === NO_GUIDES || labelKindOf(guides) ? undefined : guideSource(guides);
  const onProgress = (): void => signal?.throwIfAborted();
  return countCorpus(await openStudyCorpus(study, corpus), { split: 'train', source, onProgress });
}

async function coverageOf(
  study: Study,
  counted: Map<string, CorpusCounts>,
  reporter: Reporter,
): Promise<Survey['coverage']> {
  const workspace = new Workspace(study, needsOf(study, [], true), reporter);
  const rows: Survey['coverage'] = [];
  try {
    for (const test of study.statistics?.tests ?? []) {
      const items = await testItems(await workspace.corpus(study.tests[test].corpus as string), study.tests[test]);
      const guides = [...new Set(items.map(({ guide }) => guide))].sort();
      for (const [corpus, counts] of counted) {
        rows.push({
          test,
          corpus,
          ...coverage(guides, counts),
          unseen: guides.filter((guide) => !counts.guides.has(guide)),
        });
      }
    }
    return rows;
  } finally {
    await workspace.close();
  }
}

/**
 * Counts the training split of each of the study's corpora. What cannot be counted, for want of the corpora, or
 * without `labelPhotos`, comes from the study's committed results if it has any.
 */
export async function surveyStudy(study: Study, options: SurveyOptions = {}): Promise<Survey> {
  const names = study.statistics?.corpora ?? Object.keys(study.corpora).filter((name) => !study.corpora[name].mix);
  const saved = await readSurvey(surveyFolder(study.name));
  const results = `results/${study.name}/statistics`;
  if (saved && missingFiles(study, names).length > 0) {
    return { ...saved, origin: `The corpora are not on this machine, so these figures are reopened from ${results}.` };
  }
  const counted = new Map<string, CorpusCounts>();
  for (const name of names) counted.set(name, await countTraining(study, name, options));
  const labelPhotos = isSynthetic(study) || options.labelPhotos;
  return {
    origin: [
      `${names.join(' and ')}: counted now${isSynthetic(study) ? ', from synthetic scenes' : ''}.`,
      ...(saved ? [`All else is reopened from ${results}.`] : []),
      ...(saved || labelPhotos ? [] : ['For Table 3, pass {labelPhotos: true}.']),
    ].join(' '),
    corpora: [
      ...[...counted].map(([name, counts]) => surveyOf(name, study.corpora[name].standsFor, counts)),
      ...(saved?.corpora.filter(({ corpus }) => !counted.has(corpus)) ?? []),
    ],
    coverage: labelPhotos ? await coverageOf(study, counted, options) : (saved?.coverage ?? []),
  };
}
