/** The kinds of Penn Treebank token, each checked against what Stanford's tokenizer 3.4.1 prints. */
import { MARKS, SIGNS, UNKNOWN } from './characters';

export interface Rule<Pattern = RegExp> {
  /** Group 1 is the token. What the pattern matches after it is context, which is read again. */
  pattern: Pattern;
  rewrite?: (token: string) => string;
}

const raw = String.raw;

function rule(
  token: string,
  { before = '', rewrite }: { before?: string; rewrite?: Rule['rewrite'] } = {},
): Rule<string> {
  return { pattern: `(${token})(?:${before})`, rewrite };
}

/** Any of the words, longest first and in any case, except that a capital letter must be a capital. */
function anyOf(words: string): string {
  const sorted = words.split(/\s+/).sort((a, b) => b.length - a.length);
  const escaped = sorted.join('|').replace(/[.+]/g, '\\$&');
  return `(?:${escaped.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)})`;
}

export const CONTRACTED_WORDS = new Map(
  ['can not', 'gon na', 'wan na', 'got ta', 'lem me', 'gim me'].map((words) => [
    words.replace(' ', ''),
    words.split(' '),
  ]),
);

/** The two Mongolian signs were letters when the reference was written. */
const ALPHA = raw`(?:[^\P{L}${UNKNOWN}]|[\u1885\u1886])`;
const DIGIT = raw`[^\P{Nd}${UNKNOWN}]`;
const ALPHANUMERIC = `(?:${ALPHA}|${DIGIT})`;
const LETTER = `(?:${ALPHA}|[${MARKS}]|&[aeiouAEIOU](?:acute|grave|uml);)`;
const SPACE = raw`[ \t\n\u00a0\u2000-\u200a\u3000]`;
const APOSTROPHE = raw`(?:['’\u0092]|&apos;)`;
const ANY_APOSTROPHE = `(?:${APOSTROPHE}|[\`‘‛\u0091])`;

const RUN = `${LETTER}(?:${LETTER}|${DIGIT})*`;
const WORD = `${RUN}(?:[.!?]${RUN})*`;
const CLITIC = `${APOSTROPHE}${anyOf('s m d re ve ll')}`;
const NEGATION = `[nN]${ANY_APOSTROPHE}[tT]`;
const COMPOUND_PART = `(?:[dDoOlL]${ANY_APOSTROPHE}${ALPHANUMERIC})?${ALPHANUMERIC}+`;
const COMPOUND = raw`${COMPOUND_PART}(?:[-_\u058a\u2010\u2011]${COMPOUND_PART})*`;
const INITIALS = raw`[A-Za-z](?:\.[A-Za-z])+`;
const DOTTED_COMPOUND = raw`[A-Za-z0-9][A-Za-z0-9.,\u00ad]*(?:-(?:${INITIALS}\.|[A-Za-z0-9\u00ad]+))+`;
const JOINED_CAPITALS = '[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+';
const SLASH_PART = '[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}';
const URL_PATH = raw`[^\s"<>|()]+[^\s"<>|.!?(){},-]`;
const TAG_NAME = '[A-Za-z][A-Za-z0-9_:.-]*';

/** Abbreviations that may end a sentence. They keep their full stop even when a letter follows it. */
const FINAL_ABBREVIATIONS = anyOf(`jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thurs fri
  ala ariz Az Ark calif colo conn ct dak Del fla ga Ill ind kan kans ky La Mass md mich minn Miss mo mont neb nev okla
  Ore Pa penn tenn Tex va vt Wash wis wisc wyo inc co cos corp pty ptys pte ppty ltd plc rt bancorp bhd assn univ intl
  sys tel est ext sq jr sr bros ed.d ph.d blvd rd esq etc al seq bldg`);
const OTHER_ABBREVIATIONS = anyOf(`mr mrs ms dr drs prof profs sen sens rep reps atty attys lt col gen messrs gov govs
  adm rev maj sgt cpl pvt capt st ste ave pres lieut hon brig cmdr comdr pfc spc supt supts det mt ft adj adv asst assoc
  ens insp mlle mme msgr sfc invt elec natl mfg mtg dept vs alex wm jos cie a.k.a cf treas ph`);
const SENTENCE_OPENERS = anyOf(`A About According Additionally After An As At But Earlier He Her Here However If In It
  Last Many More Mr. Ms. Now Once One Other Our She Since So Some Such That The Their Then There These They This We When
  While What Yet You`);
const FILE_TYPES = anyOf(`bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3 pdf php
  pl png ppt ps py sql tar txt wav x xml zip`);

const BRACKETS: Record<string, string> = {
  '(': '-lrb-',
  ')': '-rrb-',
  '[': '-lsb-',
  ']': '-rsb-',
  '{': '-lcb-',
  '}': '-rcb-',
};
const SPELLINGS: Record<string, string> = {
  ...BRACKETS,
  '¢': 'cents',
  '£': '#',
  '€': '$',
  '¤': '$',
  '₠': '$',
  '\u0080': '$',
  '¼': '1/4',
  '½': '1/2',
  '¾': '3/4',
  '⅓': '1/3',
  '⅔': '2/3',
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
};

const respell = (token: string): string => SPELLINGS[token.toLowerCase()] ?? token;
const drop = (): string => '';
const withoutSoftHyphens = (token: string): string => token.replaceAll('\u00ad', '');
const withPlainAmpersand = (token: string): string => token.replaceAll('&amp;', '&');
const asOneToken = (token: string): string => token.replaceAll(' ', '\u00a0').replace(/[()]/g, respell);
const withPlainQuotes = (token: string): string =>
  token
    .replace(/[’›\u0092]|&apos;/g, "'")
    .replace(/[‘‛‹\u0091]/g, '`')
    .replace(/[“«\u0093]/g, '``')
    .replace(/[”»\u0094]/g, "''");

const WORD_RULES = [
  rule(WORD, { before: CLITIC, rewrite: withoutSoftHyphens }),
  rule('[A-Za-z]*[A-MO-Za-mo-z]', { before: NEGATION }),
  rule(WORD, { rewrite: withoutSoftHyphens }),
  rule(`${APOSTROPHE}(?:[nN]${APOSTROPHE}?|[2-9]0[sS]|${anyOf('em til till cause')})`),
  rule(`${anyOf('l d j dunkin somethin ol')}${APOSTROPHE}`),
  rule(`[A-HJ-XZn]${ANY_APOSTROPHE}${ALPHA}{2,}`),
  rule(`${ALPHA}+[aeiouyAEIOUY]${ANY_APOSTROPHE}[aeiouA-Z]${ALPHA}*`),
  rule(anyOf("cont'd cont'd. nor'easter c'mon e'er s'mores ev'ry li'l nat'l o'o c++ c# f#")),
  rule(`[yY]${APOSTROPHE}`, { before: ALPHA }),
  rule("'[tT]", { before: anyOf('is was') }),
  rule(`${CLITIC}|${NEGATION}`, { before: '[^A-Za-z]', rewrite: withPlainQuotes }),
];

const WEB_RULES = [
  rule(raw`<(?:[!?][A-Za-z-][^>\n]*|/?${TAG_NAME}(?: +${TAG_NAME}(?: *= *(?:"[^"]*"|'[^']*'))?)* */? *)>`, {
    rewrite: (tag) => tag.replaceAll(' ', '\u00a0'),
  }),
  rule(`${anyOf('http https')}://${URL_PATH}`),
  rule(raw`${anyOf('www.')}(?:[^\s"<>|.!?(){},]+\.)+[a-zA-Z]{2,4}(?:/${URL_PATH})?`),
  rule(raw`(?:[^\s"\x60'<>|.!?(){},-_$]+\.)+${anyOf('com net org edu')}(?:/${URL_PATH})?`),
  rule(raw`<?[a-zA-Z0-9][^\s"<>|(){}]*@(?:[^\s"<>|(){}.]+\.)*[^\s"<>|(){}.]+>?`),
  rule(`@[a-zA-Z_][a-zA-Z_0-9]*|#${LETTER}+`),
  rule(raw`[<>]?[:;=][-o*']?[()DPdpO\\{@|[\]]`, { before: '[^A-Za-z0-9]', rewrite: asOneToken }),
  rule(raw`[-^x=~<>']_[-^x=~<>']|\([-^x=~<>'][_.]?[-^x=~<>']\)`, { rewrite: asOneToken }),
];

const NUMBER_RULES = [
  rule(raw`\d{1,2}[-/]\d{1,2}[-/]\d{2,4}`),
  rule(raw`[-+]?(?:${DIGIT}*(?:[.:,\u00ad\u066b\u066c]${DIGIT}+)+|${DIGIT}+)`, { rewrite: withoutSoftHyphens }),
  rule('[⁺⁻₊₋]?(?:[⁰¹²³⁴-⁹]+|[₀-₉]+)'),
  rule(raw`(?:\d{1,4}[- \u00a0])?\d{1,4}(?:\\?/|⁄)\d{1,4}`, { rewrite: asOneToken }),
  rule(raw`(?:\(\d{2,3}\)[ \u00a0]?|\+{0,2}(?:\d{2,4}[- \u00a0])?\d{2,4}[- \u00a0])\d{3,4}[- \u00a0]?\d{3,5}`, {
    rewrite: asOneToken,
  }),
  rule(raw`${APOSTROPHE}\d\d`, { before: SPACE }),
  rule(raw`[A-Z]*\$`),
];

const ABBREVIATION_RULES = [
  // The reference reads all captions as one text, so the caption after "the letter B." decides. Most open with "A".
  rule('[A-Za-z]', { before: raw`\.(?:${SPACE}+${SENTENCE_OPENERS}${SPACE}|${SPACE}*$)` }),
  rule(raw`${FINAL_ABBREVIATIONS}\.`, { before: '[^]{0,2}' }),
  rule(raw`(?:${OTHER_ABBREVIATIONS}|${INITIALS}|[A-Za-z])\.`),
  rule(raw`${anyOf('ca fig figs prop no nos art bldg pp op')}\.`, { before: `${SPACE}?${DIGIT}` }),
  rule(raw`${ALPHANUMERIC}+(?:\.${ALPHANUMERIC}+)*\.${FILE_TYPES}`, { before: `${SPACE}|[.?!,]` }),
  ...[WORD, COMPOUND, DOTTED_COMPOUND, JOINED_CAPITALS].map((word) => rule(raw`${word}\.`, { before: '[,;:、]' })),
];

const COMPOUND_RULES = [
  rule(DOTTED_COMPOUND, { rewrite: withoutSoftHyphens }),
  rule(COMPOUND),
  rule(JOINED_CAPITALS, { rewrite: withPlainAmpersand }),
  rule(raw`${SLASH_PART}(?:\\?/${SLASH_PART}){1,2}`),
  rule(anyOf(`${Object.values(BRACKETS).join(' ')} pro- anti-`)),
];

const SYMBOL_RULES = [
  rule(raw`${anyOf('&md; &mdash; &ndash; &nbsp; &quot;')}|["–—―…\u0096\u0097]|\.{3,}|\.(?: \.){2,}`, { rewrite: drop }),
  rule('-+', { rewrite: (hyphens) => (hyphens.length < 5 ? '' : hyphens) }),
  rule(raw`''|'|&apos;|[\x60‘-‟‹›«»\u0091-\u0094]{1,2}`, { rewrite: withPlainQuotes }),
  rule("'", { before: raw`[A-Za-z]\S` }),
  rule(CLITIC.replace("'", ''), { rewrite: withPlainQuotes }),
  rule(raw`[?!]+|\*+|#+|@+|_+|<<|>>|&#\d+;`),
  rule(
    raw`${anyOf('&amp; &lt; &gt;')}|[!-/:-@[-\x60{-~\u0080¡-©¬®-´¶-¿×÷†-‣‰-‸※‾-⁂⁄₠₤€฿℀-⅏⅓-⅞←-\u2bff、。〒・！-／：-＠［-｀｛-･￠￡￥￦${SIGNS}]`,
    { rewrite: respell },
  ),
];

const RULES = [...WORD_RULES, ...WEB_RULES, ...NUMBER_RULES, ...ABBREVIATION_RULES, ...COMPOUND_RULES, ...SYMBOL_RULES];

/** A word of plain letters that keeps the full stop after it. */
export const ABBREVIATION = new RegExp(`^(?:${FINAL_ABBREVIATIONS}|${OTHER_ABBREVIATIONS})$`);

let [forAscii, forAnyText]: (Rule[] | undefined)[] = [];

/** The rules, compiled on first use. Unicode's classes are most of that work, and text in ASCII is spared them. */
export function rulesFor(text: string): readonly Rule[] {
  const compile = (spell: (pattern: string) => string): Rule[] =>
    RULES.map(({ pattern, rewrite }) => ({ pattern: new RegExp(spell(pattern), 'uy'), rewrite }));
  if (/[^\0-~]/.test(text)) return (forAnyText ??= compile((pattern) => pattern));
  return (forAscii ??= compile((pattern) =>
    pattern.replaceAll(ALPHA, '[A-Za-z]').replaceAll(DIGIT, '[0-9]').replaceAll(`|[${MARKS}]`, ''),
  ));
}
