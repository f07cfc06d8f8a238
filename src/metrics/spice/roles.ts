/** A word's role and lemma. Captions are rarely sentences, which misleads a tagger, so its neighbours have a say. */
import { baseForms, irregularBases, synsets, timesUsedAs } from '../../text/wordnet';

// prettier-ignore
export type Role =
  | 'noun' | 'adjective' | 'number' | 'determiner' | 'possessive' | 'genitive' | 'pronoun'
  | 'verb' | 'auxiliary' | 'adverb' | 'preposition' | 'and' | 'relative' | 'subordinator';

export interface Word {
  text: string;
  role: Role;
  lemma: string;
  /** Whether the role comes from our list of function words, and not from the tagger. */
  isClosedClass: boolean;
}

/** A verb used this often as it stands is not taken for another's past: "lay" is not "lie". */
const commonVerbUses = 20;

export function lemmaOf(text: string, role: Role): string {
  if (role !== 'noun' && role !== 'verb') return text;
  if (role === 'verb' && timesUsedAs(text, role) > commonVerbUses) return text;
  if (role === 'noun' && !canBe(text, role)) return text.replace(/(?<=\p{L}{2}[^su])s$/u, ''); // smartphones
  const bases = baseForms(text, role).filter((base) => base !== text);
  return bases.sort((first, second) => timesUsedAs(second, role) - timesUsedAs(first, role))[0] ?? text;
}

/** "Riding", "parked" or "drawn", and not "rides", "threw" or "ran". */
export function isParticiple(text: string): boolean {
  return /(ing|ed)$/.test(text) || (irregularBases(text, 'verb').length > 0 && !/(s|ew|ode|ook|ate|an)$/.test(text));
}

function canBe(text: string, role: 'noun' | 'verb' | 'adjective'): boolean {
  return baseForms(text, role).length > 0;
}

function is(word: Word | undefined, ...roles: Role[]): boolean {
  return word !== undefined && roles.includes(word.role);
}

function isPlural({ text, lemma }: Word): boolean {
  return text !== lemma || ['people', 'sheep', 'cattle', 'deer'].includes(text);
}

/** Whether a noun phrase is under way after this word, and still lacks its noun. */
function awaitsNoun(word: Word | undefined): boolean {
  return is(word, 'determiner', 'possessive', 'genitive', 'adjective', 'number');
}

function isCompound(before: Word, text: string): boolean {
  return synsets(`${before.text} ${lemmaOf(text, 'noun')}`).length > 0;
}

type Rule = (word: Word, before: Word | undefined, after: Word | undefined) => Role | undefined;

const closedClassRole: Rule = ({ text, role }, before, after) => {
  if (role === 'genitive' && !is(before, 'noun')) return 'auxiliary'; // it 's raining
  if (role === 'relative' && !before) return 'determiner'; // that dog
  if (text === 'her' && (!after || is(after, 'preposition'))) return 'pronoun'; // next to her
  if (/side$/.test(text) && is(before, 'determiner')) return 'noun'; // the inside
  return undefined;
};

const roleOfTaggedVerb: Rule = ({ text }, before, after) => {
  const [isBeforeNoun, isGerund] = [is(after, 'noun', 'adjective'), text.endsWith('ing')];
  const mayOpenPhrase = awaitsNoun(before) || !before || (is(before, 'preposition') && before.text !== 'to');
  if (/^(has|have|had)$/.test(text)) return after?.text === 'been' ? 'auxiliary' : 'verb';
  if (isBeforeNoun && text.includes('-')) return 'adjective'; // snow-covered hills
  if (isBeforeNoun && mayOpenPhrase && !isGerund && isParticiple(text)) return 'adjective'; // a parked car
  if (mayOpenPhrase && canBe(text, 'noun') && (!isGerund || isBeforeNoun || is(before, 'determiner', 'adjective'))) {
    return 'noun'; // a stop sign, a tall building
  }
  if (isBeforeNoun && is(before, 'determiner')) return 'adjective'; // a smiling man
  if (isParticiple(text)) return undefined;
  if (!canBe(text, 'verb')) return 'noun';
  if (!before || !canBe(text, 'noun') || is(after, 'determiner', 'possessive')) return undefined;
  if (before.lemma === 'have') return 'noun'; // the bowls have water
  if (is(before, 'and') && !isBeforeNoun && !text.endsWith('s')) return 'noun'; // a toilet and sink
  const lacksAgreement = !text.endsWith('s') && !isPlural(before); // a bathroom sink
  return is(before, 'noun') && (lacksAgreement || isCompound(before, text)) ? 'noun' : undefined;
};

const roleOfTaggedNoun: Rule = ({ text }, before, after) => {
  if (!before || !canBe(text, 'verb')) return undefined;
  const takesObject = is(after, 'determiner', 'possessive');
  if (before.text === 'to' && takesObject) return 'verb'; // to board a train
  if (text.endsWith('ing') && takesObject && !awaitsNoun(before)) return 'verb'; // while reading a book
  if (text.endsWith('ing') && is(before, 'subordinator') && !is(after, 'noun')) return 'verb'; // while standing
  const isGerund = text.endsWith('ing') && timesUsedAs(lemmaOf(text, 'verb'), 'verb') > 10 * timesUsedAs(text, 'noun');
  if (isGerund && is(before, 'noun') && !isCompound(before, text)) return 'verb'; // a bird diving
  return undefined;
};

const roleOfTaggedModifier: Rule = ({ text, role }, before, after) => {
  const isAdjective = canBe(text, 'adjective');
  if (role === 'adjective' && !isAdjective && canBe(text, 'noun')) return 'noun';
  if (is(after, 'noun', 'adjective'))
    return isAdjective && (awaitsNoun(before) || is(before, 'preposition')) ? 'adjective' : undefined;
  if (before?.role === 'noun' && isCompound(before, text)) return 'noun'; // a traffic light
  const endsPhrase = awaitsNoun(before) && !is(after, 'and', 'verb');
  return endsPhrase && (canBe(text, 'noun') || !isAdjective) ? 'noun' : undefined; // in the wild
};

const roleOfTaggedNumber: Rule = ({ text }, before, after) =>
  text === 'one' && is(before, 'adjective') && !is(after, 'noun', 'adjective') ? 'noun' : undefined; // a small one

const rules: Partial<Record<Role, Rule>> = {
  verb: roleOfTaggedVerb,
  noun: roleOfTaggedNoun,
  adjective: roleOfTaggedModifier,
  adverb: roleOfTaggedModifier,
  number: roleOfTaggedNumber,
};

/** `before` has its final role and lemma; `after` still has the tagger's. */
export function roleInContext(word: Word, before: Word | undefined, after: Word | undefined): Role {
  const rule = word.isClosedClass ? closedClassRole : rules[word.role];
  return rule?.(word, before, after) ?? word.role;
}
