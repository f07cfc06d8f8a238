import { UserError } from '../../src/io/errors';
import type { Extraction } from '../../src/vision/extraction';
import { note } from './output';

const LISTED = 20;

/** Counts and lists the photos that could not be read. It is an error only if there were no others. */
export function reportSkipped({ keys, skipped }: Pick<Extraction, 'keys' | 'skipped'>): void {
  if (skipped.length === 0) return;
  const lines = skipped
    .slice(0, LISTED)
    .map(({ image, reason }) => (reason.includes(image) ? reason : `${image}: ${reason}`));
  const list = [...lines, ...(skipped.length > LISTED ? [`and ${skipped.length - LISTED} more`] : [])].join('\n  ');
  if (keys.size === 0) throw new UserError(`No photo could be read:\n  ${list}`);
  note(`warning: skipped ${skipped.length} of ${keys.size + skipped.length} photos:\n  ${list}`);
}
