import { stem as porter2 } from 'porter2';

/** The Snowball English (Porter2) stem of a lower-case word: "running" gives "run", "ponies" gives "poni". */
export function stem(word: string): string {
  return porter2(word);
}
