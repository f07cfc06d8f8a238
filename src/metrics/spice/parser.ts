/**
 * From a caption to the tuples of its scene graph, in one pass over its noun phrases and the words between them.
 * The tuples follow the conventions of Schuster et al. 2015, as SPICE prints them; the rules are our own.
 */
import { checkArgument, is } from '../../io/arguments';
import { groupPhrases, type NounPhrase, type Unit } from './phrases';
import { isParticiple, type Word } from './roles';
import type { Tuple } from './scorer';
import { readWords } from './words';

interface Verb {
  lemma: string;
  subjects: string[];
  /** Whether its object may still come: no noun has followed it yet. */
  isOpen: boolean;
}

/** A relation that lacks its object. */
interface Link {
  subjects: string[];
  label: string;
}

interface Scene {
  tuples: Tuple[];
  /** What the clause is about: its first noun, and those joined to it by "and". */
  topics: string[];
  lastNoun?: string;
  verb?: Verb;
  /** What the next noun completes. */
  link?: Link;
  /** What the last noun completed, which "and" extends to the next. */
  lastLink?: Link;
  /** Who the words that follow are about, after "is" or "that". */
  predicated?: string[];
}

/** The tuples that a noun phrase makes on its own. */
function describe({ head, attributes, owner, quantity }: NounPhrase): Tuple[] {
  const tuples: Tuple[] = [[head], ...attributes.map((attribute): Tuple => [head, attribute])];
  if (owner) tuples.push(...describe(owner), [owner.head, head, 'have']);
  // SPICE reads the article of "a couple of" as the number of what follows.
  if (quantity) tuples.push([quantity], [head, 'a']);
  return tuples;
}

function readNoun(scene: Scene, noun: string, before: Unit | undefined): void {
  const link = scene.link ?? (before?.role === 'and' ? scene.lastLink : undefined);
  if (link) scene.tuples.push(...link.subjects.map((subject): Tuple => [subject, noun, link.label]));
  else if (scene.topics.length === 0 || before?.role === 'subordinator') scene.topics = [noun];
  else if (before?.role === 'and' && !scene.verb) scene.topics = [...scene.topics, noun];
  if (scene.verb) scene.verb.isOpen = false;
  Object.assign(scene, { lastNoun: noun, lastLink: link, link: undefined, predicated: undefined });
}

function readPhrase(scene: Scene, phrase: NounPhrase, before: Unit | undefined): void {
  scene.tuples.push(...describe(phrase));
  const isOwned = phrase.determiner?.role === 'possessive' && scene.topics.length > 0;
  if (isOwned) scene.tuples.push([scene.topics[0], phrase.head, 'have']);
  readNoun(scene, phrase.head, before);
}

/** "It" and "them" stand for the topic: "a plate with food on it". Any other pronoun leaves its relation unsaid. */
function readPronoun(scene: Scene, { text }: Word, before: Unit | undefined): void {
  if (/^(it|them)$/.test(text) && scene.link && scene.topics.length > 0) readNoun(scene, scene.topics[0], before);
  if (scene.verb) scene.verb.isOpen = false;
  scene.link = scene.predicated = undefined;
}

/** A verb that took no object is an attribute: "a dog is sleeping". */
function closeVerb(scene: Scene): void {
  const { verb } = scene;
  if (verb?.isOpen) scene.tuples.push(...verb.subjects.map((subject): Tuple => [subject, verb.lemma]));
  scene.verb = scene.link = undefined;
}

/** A participle describes the noun just before it; a finite verb, the topic. */
function subjectsOf(scene: Scene, { text }: Word, before: Unit | undefined): string[] {
  if (scene.predicated) return scene.predicated;
  if (before?.role === 'and' && scene.verb) return scene.verb.subjects;
  const describesLastNoun = before?.role === 'phrase' && isParticiple(text) && !scene.topics.includes(before.head);
  return describesLastNoun ? [before.head] : scene.topics;
}

function readVerb(scene: Scene, word: Word, before: Unit | undefined): void {
  const subjects = subjectsOf(scene, word, before);
  closeVerb(scene);
  scene.verb = { lemma: word.lemma, subjects, isOpen: true };
  scene.link = { subjects, label: word.lemma };
  scene.lastLink = scene.predicated = undefined;
}

/** A preposition joins the verb just before it ("sit on"), or else relates the nearest noun to the next. */
function readPreposition(scene: Scene, { text }: Word, after: Unit | undefined): void {
  if (!after || after.role === 'preposition' || after.role === 'verb') return;
  // SPICE counts the noun inside these two as an object.
  if (text === 'on top of' || text === 'in front of') scene.tuples.push([text.split(' ')[1]]);
  const { verb, predicated, lastNoun } = scene;
  if (verb?.isOpen) scene.link = { subjects: verb.subjects, label: `${verb.lemma} ${text}` };
  else scene.link = { subjects: predicated ?? (lastNoun ? [lastNoun] : []), label: text };
  scene.predicated = undefined;
}

function readWord(scene: Scene, word: Word, before: Unit | undefined, after: Unit | undefined): void {
  switch (word.role) {
    case 'pronoun':
      return readPronoun(scene, word, before);
    case 'verb':
      return readVerb(scene, word, before);
    case 'preposition':
      return readPreposition(scene, word, after);
    case 'relative':
      scene.predicated = scene.lastNoun ? [scene.lastNoun] : [];
      return;
    case 'auxiliary':
      closeVerb(scene);
      scene.predicated ??= scene.topics;
      return;
    case 'subordinator':
      closeVerb(scene);
      scene.lastLink = scene.predicated = undefined;
      return;
    case 'adjective':
      scene.tuples.push(...(scene.predicated ?? []).map((subject): Tuple => [subject, word.lemma]));
  }
}

/** The objects, attributes and relations that a tokenized caption states. */
export function parseScene(tokens: readonly string[]): Tuple[] {
  checkArgument('parseScene', 'tokens', tokens, is.listOf(is.string));
  const scene: Scene = { tuples: [], topics: [] };
  const units = groupPhrases(readWords(tokens.map((token) => token.toLowerCase())));
  units.forEach((unit, index) => {
    if (unit.role === 'phrase') readPhrase(scene, unit, units[index - 1]);
    else readWord(scene, unit, units[index - 1], units[index + 1]);
  });
  closeVerb(scene);
  return scene.tuples;
}
