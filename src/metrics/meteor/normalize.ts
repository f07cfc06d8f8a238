/** What METEOR's `-norm` option does to English text. The rules were inferred from what the program prints. */

/** The Latin and Cyrillic letters. Any other character is a word of its own. */
const letter = 'a-zà-öø-žÀ-ÖØ-ÞЀ-ԧᴀ-ᵿꙀ-ꙮ꙾-ꚗ';
const hasLetter = new RegExp(`[${letter}]`);

/** Applied in order. Matches of one rule do not overlap, so "a-b-c" becomes "a b-c", as in METEOR. */
const rewrites: [RegExp, string][] = [
  [/[`‘’]/g, "'"],
  [/[“”]|''/g, '"'],
  [/–/g, ' - '],
  [new RegExp(`[^${letter}0-9\\s.,'-]|\\.{2,}`, 'gu'), ' $& '],
  [/(\D),(\D)/g, '$1 , $2'],
  [/(\d),(\D)/g, '$1 , $2'],
  [/(\D),(\d)/g, '$1 , $2'],
  [/--/g, '-'],
  [new RegExp(`([${letter}0-9.])-([${letter}0-9])`, 'g'), '$1 $2'],
  [new RegExp(`([^${letter}])'([^${letter}])`, 'g'), "$1 ' $2"],
  [new RegExp(`([^${letter}0-9])'([${letter}])`, 'g'), "$1 ' $2"],
  [new RegExp(`([${letter}])'([^${letter}])`, 'g'), "$1 ' $2"],
  [new RegExp(`([${letter}])'([${letter}])`, 'g'), "$1 '$2"],
  [/(\d)'s/g, "$1 's"],
];

/** An acronym loses its periods, an abbreviation keeps its own, and a full stop becomes a word. */
function resolvePeriod(word: string, next = ''): string[] {
  if (!/[^.]\.$/.test(word)) return [word];
  const body = word.slice(0, -1);
  if (body.includes('.') && hasLetter.test(body)) return [body.replaceAll('.', '')];
  const isAbbreviation = /^[a-z]/.test(next) || /^(v|vs|rev)$/.test(body) || (body === 'pp' && /^\d/.test(next));
  return isAbbreviation ? [word] : [body, '.'];
}

/** The words that METEOR aligns: hyphens, apostrophes and symbols split the caption's tokens further. */
export function normalize(text: string): string[] {
  if (/^[a-z]+( [a-z]+)*$/.test(text)) return text.split(' '); // Most captions give the rules nothing to do.
  const spaced = rewrites.reduce((sofar, [pattern, to]) => sofar.replace(pattern, to), ` ${text.toLowerCase()} `);
  const words = spaced.split(/\s+/).filter(Boolean);
  return words.flatMap((word, index) => resolvePeriod(word, words[index + 1]));
}
