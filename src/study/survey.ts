/** What the notebooks on statistics and entropy show: a study's guides, counted, or reopened from its results. */
import { guideSource } from '../corpus/guides';
import { type CorpusCounts, countCorpus, coverage, rankGuides, statisticsOf } from '../corpus/statistics';
import { labelKindOf, NO_GUIDES } from '../data/prepared';
import { checkArgument, checkOptions, is } from '../io/arguments';
import { isSynthetic, missingFiles, openStudyCorpus } from './corpora';
import { needsOf } from './needs';

import { type CorpusSurvey, type Figures, readSurvey, surveyFolder, without } from './survey-files';
import { type Cells, STUDY, type Study } from './types';
import { REPORTER, type Reporter, Workspace } from './workspace';

export type { CorpusSurvey };

export interface Survey extends Figures {
  /** One sentence on where the figures come from. */
  origin: string;
}

export interface SurveyOptions extends Reporter {
  /** Find the test guides anew, which runs the detector and the labeller on every test photo. Scenes always do. */
  labelPhotos?: boolean;
}

export function surveyOf(corpus: string, standsFor: string | undefined, counts: CorpusCounts): CorpusSurvey {
  const paper = standsFor === 'CC' || standsFor === 'VG' ? standsFor : undefined;
  return { corpus, standsFor: paper, ...statisticsOf(counts), guides: rankGuides(counts.guides) };
}

async function countTraining(study: Study, names: string[], { signal }: Reporter): Promise<Map<string, CorpusCounts>> {
  const counted = new Map<string, CorpusCounts>();
  for (const name of names) {
    const { guides = NO_GUIDES } = study.corpora[name];
    const source = guides === NO_GUIDES || labelKindOf(guides) ? undefined : guideSource(guides);
    const onProgress = (): void => signal?.throwIfAborted();
    counted.set(name, await countCorpus(await openStudyCorpus(study, name), { split: 'train', source, onProgress }));
  }
  return counted;
}

async function coverageOf(workspace: Workspace, counted: Map<string, CorpusCounts>): Promise<Survey['coverage']> {
  const { statistics, tests } = workspace.study;
  const rows: Survey['coverage'] = [];
  for (const test of statistics?.tests ?? []) {
    const lack = await workspace.lackOfItems(tests[test].corpus as string, test);
    if (lack) throw lack;
    const items = await workspace.items(tests[test].corpus as string, test);
    const guides = [...new Set(Array.from(items, ({ guide }) => guide))].sort();
    for (const [corpus, counts] of counted) {
      const unseen = guides.filter((guide) => !counts.guides.has(guide));
      rows.push({ test, corpus, ...coverage(guides, counts), unseen });
    }
  }
  return rows;
}

/** The paper's Tables 1 to 3, on the training split of a study's corpora. */
export async function statisticsTables(workspace: Workspace): Promise<Record<string, Cells[]>> {
  const counted = await countTraining(workspace.study, workspace.study.statistics?.corpora ?? [], workspace.options);
  const [names, covered] = [[...counted.keys()], await coverageOf(workspace, counted)];
  const sizes = [...counted].map(([corpus, counts]) => ({ corpus, ...statisticsOf(counts) }));
  return {
    'table-1': sizes.map((row) => without(row, 'guideLengths')),
    'table-2': sizes.map(({ corpus, guideLengths: [one, two, more] }) => ({ corpus, one, two, more })),
    'table-3': names
      .flatMap((name) => covered.filter(({ corpus }) => corpus === name))
      .map((row) => without(row, 'unseen')),
  };
}

/**
 * Counts the training split of each of the study's corpora. What cannot be counted, for want of the corpora, or
 * without `labelPhotos`, comes from the study's committed results if it has any.
 */
export async function surveyStudy(study: Study, options: SurveyOptions = {}): Promise<Survey> {
  checkArgument('surveyStudy', 'the study', study, STUDY);
  checkOptions('surveyStudy', options, { ...REPORTER, labelPhotos: is.boolean });
  const names = study.statistics?.corpora ?? Object.keys(study.corpora).filter((name) => !study.corpora[name].mix);
  const saved = readSurvey(surveyFolder(study.name));
  const results = `results/${study.name}/statistics`;
  if (saved && missingFiles(study, names).length > 0) {
    return { ...saved, origin: `The corpora are not on this machine, so these figures are reopened from ${results}.` };
  }
  const counted = await countTraining(study, names, options);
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
    coverage: labelPhotos
      ? await coverageOf(new Workspace(study, needsOf(study, [], true), options), counted)
      : (saved?.coverage ?? []),
  };
}
