import type { Progress } from '../core';
import type { DataReporter } from '../data/reporter';
import { is } from '../io/arguments';

/** How a caller follows a study, and stops it. */
export interface Reporter extends DataReporter {
  /** Each point of each run's learning curve, also of runs that were finished earlier. */
  onProgress?(run: string, progress: Progress): void;
}

export const REPORTER = { onProgress: is.function, onExtraction: is.function, onNote: is.function, signal: is.object };
