/** Whether a caption holds a guide: it has the guide's words, whole and in a row, in any case. Every such test is here. */

const WORD = /[\p{L}\p{M}\p{N}]+/gu;

/** Whether the caption's word counts as the guide's last word. */
type SameWord = (said: string, wanted: string) => boolean;

const plain = (word: string): string => word.normalize('NFC').toLowerCase();

/** Where in the caption the guide stands, as [start, end] for each time. */
export function guideSpans(caption: string, guide: string, isForm?: SameWord): [number, number][] {
  const wanted = (guide.match(WORD) ?? []).map(plain);
  const words = [...caption.matchAll(WORD)].map(({ 0: word, index }) => ({
    text: plain(word),
    span: [index, index + word.length],
  }));
  const last = wanted.length - 1;
  const fits = (said: string, place: number): boolean =>
    said === wanted[place] || (place === last && Boolean(isForm?.(said, wanted[last])));
  const spans: [number, number][] = [];
  for (let start = 0; last >= 0 && start + last < words.length; start++)
    if (wanted.every((_, place) => fits(words[start + place].text, place)))
      spans.push([words[start].span[0], words[(start += last)].span[1]]);
  return spans;
}

export function holdsGuide(caption: string, guide: string, isForm?: SameWord): boolean {
  return guideSpans(caption, guide, isForm).length > 0;
}

/** Whether a subtoken with this text makes the word before it longer. U+FFFD is a part of a character. */
export const continuesWord = (piece: string): boolean => /^[\p{L}\p{M}\p{N}\uFFFD]/u.test(piece);

/**
 * The same rule for a caption that is being written, a subtoken at a time. With a guide of n subtokens, state k ≤ n
 * means that the caption ends with the first k of them. At n the word may yet go on, as "car" does in "carpet"; n + 1
 * means that it did not, and that the guide is said. A caption starts in state 0.
 */
export function nextState(guide: readonly number[], state: number, subtoken: number, piece: string): number {
  if (state > guide.length || (state === guide.length && !continuesWord(piece))) return guide.length + 1;
  const endsWith = (count: number): boolean =>
    guide[count - 1] === subtoken && guide.slice(0, count - 1).every((id, at) => id === guide[state - count + 1 + at]);
  let count = Math.min(state + 1, guide.length);
  while (count > 0 && !endsWith(count)) count--;
  return count;
}
