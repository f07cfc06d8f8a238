import { checkArgument, is } from '../io/arguments';
import { MARKS, UNKNOWN } from './characters';
import { ABBREVIATION, CONTRACTED_WORDS, type Rule, rulesFor } from './token-rules';

/** What pycocoevalcap drops. It means to drop brackets too, but looks for them in capitals after lower-casing. */
const PUNCTUATION = new Set(["''", "'", '``', '`', '.', '?', '!', ',', ':', '-', '--', '...', ';', '']);

/**
 * The lower-case tokens that pycocoevalcap scores: Penn Treebank tokens as Stanford's tokenizer 3.4.1 cuts them,
 * less punctuation. A token such as "3 1/2" holds a no-break space, never a plain one.
 */
export function tokenize(text: string): string[] {
  checkArgument('tokenize', 'the text', text, is.string);
  const line = `${text.replace(/[\n\r\v\f\u0085\u2028\u2029]/g, ' ')}\n`;
  const tokens: string[] = [];
  let position = 0;
  let rules: readonly Rule[] | undefined;
  while (position < text.length) {
    const end = endOfLetters(line, position);
    if (line[end] === ' ' || line[end] === '\n') {
      // Nearly every word of a caption is plain letters before a space, and needs no rule.
      if (end > position) addToken(tokens, line.slice(position, end));
      position = end + 1;
    } else if (
      line.startsWith(', ', end) ||
      (line.startsWith('.\n', end) && !ABBREVIATION.test(line.slice(position, end)))
    ) {
      addToken(tokens, line.slice(position, end)); // Nor does the commonest punctuation.
      position = end + 2;
    } else {
      const { token, length } = longestMatch((rules ??= rulesFor(line)), line, position);
      addToken(tokens, token);
      position += length;
    }
  }
  return tokens;
}

let dropped: RegExp | undefined;

/** The first word of the text from which `tokenize` drops a letter, a mark or a joiner, if there is one. */
export function brokenWord(text: string): string | undefined {
  dropped ??= new RegExp(
    String.raw`(?=\p{L})[${UNKNOWN}]|\p{L}\p{M}*(?:[^\P{M}${MARKS}\u1885\u1886\ufe00-\ufe0f]|[\u200c\u200d]\p{L})`,
    'u',
  );
  return dropped.test(text) ? text.split(/\s+/).find((word) => dropped!.test(word)) : undefined;
}

function endOfLetters(line: string, start: number): number {
  let end = start;
  for (let code = line.charCodeAt(end) | 32; code >= 97 && code <= 122; code = line.charCodeAt(end) | 32) end++;
  return end;
}

/** The rule that sees furthest wins, and the earlier one on a tie. A character that no rule knows is dropped. */
function longestMatch(rules: readonly Rule[], line: string, position: number): { token: string; length: number } {
  let best = { token: '', length: 1 };
  let furthest = 0;
  for (const { pattern, rewrite } of rules) {
    pattern.lastIndex = position;
    const match = pattern.exec(line);
    if (match === null || match[0].length <= furthest) continue;
    furthest = match[0].length;
    best = { token: rewrite ? rewrite(match[1]) : match[1], length: match[1].length };
  }
  return best;
}

function addToken(tokens: string[], token: string): void {
  const lower = token.toLowerCase();
  const parts = CONTRACTED_WORDS.get(lower);
  if (parts) tokens.push(...parts);
  else if (!PUNCTUATION.has(lower)) tokens.push(lower);
}
