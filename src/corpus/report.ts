import type { Finding, ReadReport } from './types';

const PLACES_KEPT = 5;
/** A reason may quote the file, so a damaged file could give a new one on every line. */
const REASONS_KEPT = 20;

/** Counts one more case of `reason`, or `count` more. */
export function record(findings: Finding[], reason: string, place: string, count = 1): void {
  const known = findings.find((each) => each.reason === reason) ?? findings[REASONS_KEPT];
  const finding = known ?? { reason: findings.length < REASONS_KEPT ? reason : 'other faults', count: 0, places: [] };
  if (!known) findings.push(finding);
  finding.count += count;
  if (finding.places.length < PLACES_KEPT) finding.places.push(place);
}

/** A report in the making. Where a bad row may not be skipped, `onBadRow` throws. */
export type Reading = ReadReport & { onBadRow?: (reason: string, place: string) => void };

/** Skips a row that is faulty, as opposed to one that its format leaves out. */
export function reject(report: Reading, reason: string, place: string): void {
  report.onBadRow?.(reason, place);
  record(report.skipped, reason, place);
}

export function emptyReport(): ReadReport {
  return { read: 0, repaired: [], skipped: [], warnings: [] };
}

/** One line for each finding, as in `skipped 5: no caption (a.csv line 3; a.csv line 9; …)`. */
export function describeFindings(report: ReadReport): string[] {
  const describe = (kind: string, findings: Finding[]): string[] =>
    findings.map(({ reason, count, places }) => {
      const rest = count > places.length && places.length === PLACES_KEPT ? '; …' : '';
      return `${kind} ${count}: ${reason} (${places.join('; ')}${rest})`;
    });
  return [
    ...describe('skipped', report.skipped),
    ...describe('repaired', report.repaired),
    ...describe('note on', report.warnings),
  ];
}
