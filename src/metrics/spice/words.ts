/** The words of a caption as the scene-graph parser sees them: a role and a lemma each. */
import { tag } from '../../text/tags';
import { lemmaOf, type Role, roleInContext, type Word } from './roles';

/** Words whose role needs no tagger. An underscore joins those that act as one. */
const closedClasses: [Role, string][] = [
  ['determiner', 'a an the this these those some each every another any no all both'],
  ['possessive', 'his her its their my our your'],
  ['genitive', "'s '"],
  ['pronoun', 'it them him he she they we i you me us itself himself herself themselves there each_other one_another'],
  ['auxiliary', 'is are was were be been being am will would could should may might'],
  ['and', 'and or but &'],
  ['relative', 'that which who whose'],
  ['subordinator', 'while when where because if so'],
  ['adverb', "very not n't together just also too"],
  ['adjective', 'several many few other various multiple'],
  ['noun', 'someone something somebody'],
  [
    'preposition',
    'of in on at with to by for from near into onto over under behind beside atop up down out off around',
  ],
  ['preposition', 'through along across inside outside like as amongst underneath beneath'],
  ['preposition', 'next_to close_to in_front_of on_top_of out_of off_of inside_of outside_of'],
];
const closedRoles = new Map(
  closedClasses.flatMap(([role, words]) => words.split(' ').map((word) => [word.replaceAll('_', ' '), role] as const)),
);

// prettier-ignore
const roleOfTag: Record<string, Role | undefined> = {
  NOUN: 'noun', PROPN: 'noun', X: 'noun', INTJ: 'noun', ADJ: 'adjective', NUM: 'number', DET: 'determiner', PRON: 'pronoun',
  VERB: 'verb', AUX: 'verb', ADV: 'adverb', ADP: 'preposition', CCONJ: 'and', SCONJ: 'subordinator',
};

/** The tagger splits some tokens further, such as "well-lit". A token takes the tag of its last piece. */
function tagsOf(tokens: readonly string[]): string[] {
  const text = tokens.join(' ');
  const tagEndingAt = new Map<number, string>();
  let end = 0;
  for (const { word, pos } of tag(text)) {
    const start = text.indexOf(word, end);
    if (start >= 0) tagEndingAt.set((end = start + word.length), pos);
  }
  end = -1;
  return tokens.map((token) => tagEndingAt.get((end += token.length + 1)) ?? 'NOUN');
}

/** The longest closed-class expression that opens at `start`, or else the one token there. */
function expressionAt(tokens: readonly string[], start: number): string[] {
  const choices = [3, 2, 1].map((length) => tokens.slice(start, start + length));
  return choices.find((choice) => closedRoles.has(choice.join(' '))) ?? choices[2];
}

/** Takes lower-case tokens. Brackets and other symbols are left out. */
export function readWords(tokens: readonly string[]): Word[] {
  const tags = tagsOf(tokens);
  const words: Word[] = [];
  for (let index = 0; index < tokens.length;) {
    const expression = expressionAt(tokens, index);
    const text = expression.join(' ');
    const isSymbol = /^-[lr][rsc]b-$/.test(text) || !/[\p{L}\p{N}]/u.test(text);
    const role = closedRoles.get(text) ?? (isSymbol ? undefined : roleOfTag[tags[index]]);
    if (role) words.push({ text, role, lemma: text, isClosedClass: closedRoles.has(text) });
    index += expression.length;
  }
  words.forEach((word, index) => {
    word.role = roleInContext(word, words[index - 1], words[index + 1]);
    word.lemma = lemmaOf(word.text, word.role);
  });
  return words;
}
