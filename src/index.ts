/** The public API. Tables and figures for notebooks are in `guided-captioning/figures`. */
import * as tf from '@tensorflow/tfjs';

export { tf };
export { batches, createModel, defineModel, evaluate, generate, logProbabilities, mix, sumOverCaption } from './core';
export { bestCaptions, selfCritical, withCaptions } from './core';
export type { Adjust, Batch, Beam, Caption, CurvePoint, Decoder, Evaluation, EvaluateOptions, Examples } from './core';
export type { FitOptions, Generated, GenerateOptions, GuidedExample, Mix, Model, ModelOptions } from './core';
export type { Objective, Progress, Transformer } from './core';
export { dataset, type Dataset, type DatasetOptions } from './data/dataset';
export { type AdapterSettings, createPretrained, type Pretrained } from './pretrained';
export { loadModel, loadWeights, saveModel } from './stored/checkpoint';
export { fit } from './stored/training-state';
export { ready } from './tensor/backend';
export { setTracing } from './tensor/trace';
export { holdsGuide } from './text/holding';
export { showSubtoken, type Tokenizer } from './text/vocabulary';

export {
  type Captioner,
  type DescribeOptions,
  type GuidedCaption,
  loadCaptioner,
  type Suggestion,
} from './captioning/captioner';
export type { Inspection } from './captioning/inspect';
export { entropyOfSamples, sampleSizes } from './corpus/entropy';
export { addGuideSource, type GuideSource, mentions } from './corpus/guides';
export { openCorpus } from './corpus/open';
export { paperTables } from './corpus/paper';
export { samplePhotos } from './corpus/samples';
export { scenes } from './corpus/scenes';
export type { Corpus, CorpusOptions, Example, Label, Split } from './corpus/types';
export { UserError } from './io/errors';
export { humanScores, type Rating } from './metrics/human';
export { krippendorffAlpha } from './metrics/krippendorff';
export { captionStatistics, compareStatistics, type Comparison, type Statistics } from './metrics/score';
export { type OwnMetric, type ScoredCaption, scoreCaptions, type ScoreOptions, type Scores } from './metrics/score';
export { parseScene } from './metrics/spice/parser';
export { openStudyCorpus } from './study/corpora';
export { galleryItems } from './study/gallery';
export { type Lesson, openLesson } from './study/lesson';
export { loadStudy } from './study/load';
export { runStudy, type StudyOptions, type StudyResult } from './study/run-study';
export type { Run } from './study/runs';
export { readResults, type Results, studyResults } from './study/saved-results';
export { type CorpusSurvey, type Survey, surveyStudy } from './study/survey';
export type { Cells } from './study/table-files';
export type { Study } from './study/types';
export { tokenize } from './text/tokenizer';
export { decodePhoto } from './vision/decode';
export type { Extractor, Features } from './vision/extractor';
export { addExtractor } from './vision/registry';
