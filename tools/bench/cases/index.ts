import type { Case } from '../case';
import { decode, forced } from './decode';
import { extract } from './extract';
import { pretrained } from './pretrained';
import { meteor, score } from './score';
import { train, trainCompiled, trainPaper } from './train';

/** The cases that run when none is named. */
export const MAIN_CASES: Record<string, Case> = {
  train,
  'train-compiled': trainCompiled,
  decode,
  extract,
  score,
  pretrained,
};

export const CASES: Record<string, Case> = { ...MAIN_CASES, 'train-paper': trainPaper, forced, meteor };
