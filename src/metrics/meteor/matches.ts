/** METEOR's four matchers (Denkowski and Lavie 2014, section 2.1). */
import { stem } from '../../text/stem';
import { meteorSynsets, overlap } from './synonyms';
import type { Paraphrases } from './paraphrases';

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

/** The matches of single words. A pair may match both by stem and as synonyms. */
function wordMatches(caption: Word[], reference: Word[]): Match[] {
  const [exact, byStem, bySynonym]: Match[][] = [[], [], []];
  const spans = (caption.length > reference.length ? caption : reference).map((_, start) => ({
    start,
    end: start + 1,
  }));
  for (let j = 0; j < reference.length; j++) {
    for (let i = 0; i < caption.length; i++) {
      const first = caption[i];
      const second = reference[j];
      if (first.text === second.text) {
        exact.push({ stage: 'exact', caption: spans[i], reference: spans[j] });
        continue;
      }
      if (first.stem === second.stem) byStem.push({ stage: 'stem', caption: spans[i], reference: spans[j] });
      if (overlap(first.synsets, second.synsets))
        bySynonym.push({ stage: 'synonym', caption: spans[i], reference: spans[j] });
    }
  }
  return exact.concat(byStem, bySynonym);
}

/** Each phrase of `source`, paired with each place where `target` paraphrases it. */
function paraphrasedSpans(source: Word[], target: Word[], paraphrases: Paraphrases): [Span, Span][] {
  const pairs: [Span, Span][] = [];
  const inTarget = new Set(target.map((word) => word.text));
  for (let start = 0; start < source.length; start++) {
    for (
      let end = start + 1, phrase = source[start].text;
      paraphrases.has(phrase);
      phrase += ` ${source[end++].text}`
    ) {
      for (const words of paraphrases.get(phrase)!) {
        if (!inTarget.has(words[0])) continue;
        for (let at = 0; at + words.length <= target.length; at++) {
          if (!words.every((word, offset) => word === target[at + offset].text)) continue;
          const found = { start: at, end: at + words.length };
          pairs.push([{ start, end }, found]);
        }
      }
      if (end === source.length) break;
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
