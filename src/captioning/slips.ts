/** Two slips of a small model, mostly around a guide that it copies: a word twice in a row, and "a" before a vowel. */
import type { Adjust } from '../core';
import { tokenize } from '../text/tokenizer';
import type { Tokenizer } from '../text/vocabulary';

export const stutters = (text: string): boolean => tokenize(text).some((word, at, words) => word === words[at + 1]);

/** No word opens as the one before it did. That bars some good captions too, so it is only for a second search. */
export function withoutStutter({ pieces }: Pick<Tokenizer, 'pieces'>): Adjust {
  return (next, { subtokens }) => {
    const opening = subtokens.filter((id) => pieces[id].startsWith(' ')).at(-1);
    if (opening !== undefined) next[opening] = -Infinity;
  };
}

/**
 * The article is mended in the text, since a search that may not say "a engine" invents "a red engine". An "a" of the
 * guide may be the letter. U is left alone: "a uniform".
 */
export const withArticles = (caption: string, guide: string): string =>
  tokenize(guide).includes('a') ? caption : caption.replace(/(?<=^| )a(?= (?!onc?e\b|eu|ewe)[aeio])/g, 'an');
