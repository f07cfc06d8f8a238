import type { Progress } from '../training/train';

/** How a caller follows a study, and stops it. */
export interface Reporter {
  /** Each point of each run's learning curve, also of runs that were finished earlier. */
  onProgress?(run: string, progress: Progress): void;
  onExtraction?(what: string, done: number, total: number): void;
  /** What was skipped, repaired or reused. */
  onNote?(message: string): void;
  signal?: AbortSignal;
}
