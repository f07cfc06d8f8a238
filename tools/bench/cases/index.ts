import type { Case } from '../case';

/** The cases that run when none is named. */
export const MAIN_CASES: Record<string, Case> = {};

export const CASES: Record<string, Case> = { ...MAIN_CASES };
