/** How a caller follows the preparation of a corpus, and stops it. */
export interface DataReporter {
  onExtraction?(what: string, done: number, total: number): void;
  /** What was skipped, repaired or reused. */
  onNote?(message: string): void;
  signal?: AbortSignal;
}
