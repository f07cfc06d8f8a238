/** METEOR's four matchers (Denkowski and Lavie 2014, section 2.1). */
import { stem } from '../../text/stem';
import { meteorSynsets, overlap } from './synonyms';
import { type Paraphrases, phrasesOf } from './paraphrases';

export const stages = ['exact', 'stem', 'synonym', 'paraphrase'] as const;

/** The words from `start` up to, and not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

export interface Match {
  stage: (typeof stages)[number];
  caption: Span;
  reference: Span;
}

export interface Word {
  text: string;
  stem: string;
  synsets: ReadonlySet<number>;
}

export function wordOf(text: string): Word {
  return { text, stem: stem(text), synsets: meteorSynsets(text) };
}

const wordMatchers: [Match['stage'], (first: Word, second: Word) => boolean][] = [
  ['exact', (first, second) => first.text === second.text],
  ['stem', (first, second) => first.text !== second.text && first.stem === second.stem],
  ['synonym', (first, second) => first.text !== second.text && overlap(first.synsets, second.synsets)],
];

function wordMatches(caption: Word[], reference: Word[]): Match[] {
  const matches: Match[] = [];
  for (const [stage, areMatched] of wordMatchers) {
    reference.forEach((referenceWord, j) =>
      caption.forEach((captionWord, i) => {
        if (!areMatched(captionWord, referenceWord)) return;
        matches.push({ stage, caption: { start: i, end: i + 1 }, reference: { start: j, end: j + 1 } });
      }),
    );
  }
  return matches;
}

/** Each phrase of `source`, paired with each place where `target` paraphrases it. */
function paraphrasedSpans(source: Word[], target: Word[], paraphrases: Paraphrases): [Span, Span][] {
  const pairs: [Span, Span][] = [];
  const inTarget = new Set(target.map((word) => word.text));
  for (const { phrase, start, end } of phrasesOf(source.map((word) => word.text))) {
    for (const words of paraphrases.get(phrase) ?? []) {
      if (!inTarget.has(words[0])) continue;
      for (let at = 0; at + words.length <= target.length; at++) {
        if (!words.every((word, offset) => word === target[at + offset].text)) continue;
        const found = { start: at, end: at + words.length };
        pairs.push([{ start, end }, found]);
      }
    }
  }
  return pairs;
}

/** Every possible match, stage by stage. The aligner breaks ties by this order. */
export function findMatches(caption: Word[], reference: Word[], paraphrases: Paraphrases): Match[] {
  const matches = wordMatches(caption, reference);
  if (paraphrases.size === 0) return matches;
  for (const [from, to] of paraphrasedSpans(reference, caption, paraphrases)) {
    matches.push({ stage: 'paraphrase', caption: to, reference: from });
  }
  for (const [from, to] of paraphrasedSpans(caption, reference, paraphrases)) {
    matches.push({ stage: 'paraphrase', caption: from, reference: to });
  }
  return matches;
}
