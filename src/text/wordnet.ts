/** WordNet 3.0 (Miller 1995), read on first use. data/wordnet/README.md describes the table. */
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { packagePath } from '../io/paths';

export type WordClass = 'noun' | 'verb' | 'adjective' | 'adverb';

const letters: Record<WordClass, string> = { noun: 'n', verb: 'v', adjective: 'a', adverb: 'r' };
const wordClasses = Object.keys(letters) as WordClass[];

/** The rules of detachment of WordNet's morphy(7WN), in its order: an ending, and what replaces it. */
// prettier-ignore
const detachments: Record<WordClass, [string, string][]> = {
  noun: [['s', ''], ['ses', 's'], ['xes', 'x'], ['zes', 'z'], ['ches', 'ch'], ['shes', 'sh'], ['men', 'man'], ['ies', 'y']],
  verb: [['s', ''], ['ies', 'y'], ['es', 'e'], ['es', ''], ['ed', 'e'], ['ed', ''], ['ing', 'e'], ['ing', '']],
  adjective: [['er', ''], ['est', ''], ['er', 'e'], ['est', 'e']],
  adverb: [],
};

/** Every item opens with the letter of its word class. */
interface Entry {
  synsets: string[];
  irregularBases: string[];
  uses: string[];
}

let table: string | undefined;
const entries = new Map<string, Entry>();

function findLine(word: string): string | undefined {
  table ??= gunzipSync(readFileSync(packagePath('data', 'wordnet', 'words.tsv.gz'))).toString('latin1');
  let [low, high] = [0, table.length];
  while (low < high) {
    const start = table.lastIndexOf('\n', ((low + high) >> 1) - 1) + 1;
    const end = table.indexOf('\n', start);
    const found = table.slice(start, table.indexOf('\t', start));
    if (found === word) return table.slice(start, end);
    if (found < word) low = end + 1;
    else high = start;
  }
  return undefined;
}

function entryOf(word: string): Entry {
  let entry = entries.get(word);
  if (!entry) {
    if (entries.size === 200_000) entries.clear(); // A large corpus asks about millions of pairs of words.
    const fields = findLine(word.replaceAll(' ', '_'))?.split('\t') ?? [];
    const [synsets, irregularBases, uses] = [1, 2, 3].map((field) => (fields[field] ? fields[field].split(' ') : []));
    entries.set(word, (entry = { synsets, irregularBases, uses }));
  }
  return entry;
}

function ofClass(items: string[], wordClass?: WordClass): string[] {
  return items.filter((item) => !wordClass || item[0] === letters[wordClass]);
}

/** The synsets that list this very word or phrase, in lower case and not inflected, as ids such as "n2084071". */
export function synsets(word: string, wordClass?: WordClass): string[] {
  return ofClass(entryOf(word).synsets, wordClass);
}

/** What the exception lists give for an irregular form: "geese" gives "goose". */
export function irregularBases(word: string, wordClass?: WordClass): string[] {
  return ofClass(entryOf(word).irregularBases, wordClass).map((item) => item.slice(1));
}

/** What is left of a word once a regular ending is taken off, whether or not that is a word. */
export function withoutEndings(word: string, wordClass?: WordClass): string[] {
  return (wordClass ? [wordClass] : wordClasses)
    .flatMap((each) => detachments[each])
    .filter(([ending]) => word.endsWith(ending))
    .map(([ending, replacement]) => word.slice(0, -ending.length) + replacement);
}

/** The words of WordNet that this may be a form of, itself included: "leaves" gives "leaf" and "leave". */
export function baseForms(word: string, wordClass?: WordClass): string[] {
  if (!wordClass) return [...new Set(wordClasses.flatMap((each) => baseForms(word, each)))];
  const irregular = irregularBases(word, wordClass);
  const isInflected = word.length > 2 && !word.endsWith('ss');
  const bases = irregular.length > 0 || !isInflected ? irregular : withoutEndings(word, wordClass);
  return [...new Set([word, ...bases])].filter((base) => synsets(base, wordClass).length > 0);
}

/** How often a base form is tagged with this word class in WordNet's semantic concordances. */
export function timesUsedAs(word: string, wordClass: WordClass): number {
  return Number(ofClass(entryOf(word).uses, wordClass)[0]?.slice(1) ?? 0);
}

/** Whether two lower-case words or phrases, inflected or not, share a synset: "couches" and "sofa" do. */
export function areSynonyms(first: string, second: string): boolean {
  return wordClasses.some((wordClass) => {
    const senses = (word: string): string[] => baseForms(word, wordClass).flatMap((base) => synsets(base, wordClass));
    const ofFirst = senses(first);
    return ofFirst.length > 0 && senses(second).some((synset) => ofFirst.includes(synset));
  });
}
