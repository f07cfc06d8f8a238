/**
 * The paper, free of files and of studies. To read it, go: examples, batch, model, transformer, decoding, beam-search,
 * generate, evaluate; then batches, optimizers, trainer, fit.
 */
export { type Batch, guideProgress, withCaptions } from './batch';
export { batches, type BatchOptions } from './batches';
export { type Beam, DEFAULT_SEARCH } from './beam-search';
export { COPY_STAGES } from './copying';
export { createModel, type ModelOptions, type Transformer, transformerOf } from './create-model';
export { evaluate, type EvaluateOptions, type Evaluation } from './evaluate';
export {
  checkInputs,
  Examples,
  type GuidedExample,
  type ImageInput,
  mix,
  type Mix,
  partsOf,
  type Photos,
} from './examples';
export { type CurvePoint, fit, FIT_RULES, type FitOptions, type History } from './fit';
export { type Keeper, type Progress, type RunState } from './fit';
export { bestCaptions, generate, type Generated } from './generate';
export { GENERATE_RULES, logProbabilities } from './generate';
export { type Decoder, defineModel, type Model, type ModelDefinition, sumOverCaption } from './model';
export type { Adjust, Caption, Decoding, GenerateOptions, Sampling, Search } from './search-rules';
export { selfCritical, type SelfCriticalOptions } from './self-critical';
export { GUIDE, type ModelSettings, parseVariant, type Size, SIZES, variantOf } from './settings';
export { trainedOnWarning } from './trained-on';
export { type Objective, Trainer } from './trainer';
export { trainingSettings, type TrainingSettings } from './training-settings';
export { parameterCount, weightSpecs } from './weights';
