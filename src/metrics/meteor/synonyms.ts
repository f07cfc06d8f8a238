/** WordNet as the METEOR program consults it, which SPICE's does too. Inferred from the word pairs that it matches. */
import { irregularBases, synsets, withoutEndings } from '../../text/wordnet';

/** Only the first ending that leaves a word counts, in any word class: "passing" is taken for "passe". */
function basesOf(word: string): string[] {
  const irregular = irregularBases(word);
  if (irregular.length > 0 || word.length <= 2 || word.endsWith('ss')) return irregular;
  return withoutEndings(word)
    .filter((base) => synsets(base).length > 0)
    .slice(0, 1);
}

/** The synsets of a word and of its base forms, known by offset alone: a noun's may coincide with a verb's. */
export function meteorSynsets(word: string): Set<number> {
  return new Set([word, ...basesOf(word)].flatMap((form) => synsets(form)).map((id) => Number(id.slice(1))));
}

export function overlap<T>(first: ReadonlySet<T>, second: ReadonlySet<T>): boolean {
  if (first.size > second.size) return overlap(second, first);
  for (const item of first) if (second.has(item)) return true;
  return false;
}
