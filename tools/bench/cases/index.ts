import type { Case } from '../case';
import { decode } from './decode';
import { extract } from './extract';
import { train, trainPaper } from './train';

/** The cases that run when none is named. */
export const MAIN_CASES: Record<string, Case> = { train, decode, extract };

export const CASES: Record<string, Case> = { ...MAIN_CASES, 'train-paper': trainPaper };
