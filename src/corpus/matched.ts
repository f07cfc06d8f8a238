/** Two corpora that differ only in style: phrases, and the sentences that they were cut from. */
import { holdsGuide } from '../text/holding';
import { firstNounRun } from './entities';
import { record } from './report';
import type { Corpus, Example, Finding } from './types';

/**
 * The phrases that stand in one of their photo's sentences, each with its first noun run as the guide. The caption is
 * the phrase, or the longest such sentence. The sentences are held in memory.
 */
export function matchedCorpus(phrases: Corpus, sentences: Corpus, caption: 'phrase' | 'sentence'): Corpus {
  let unmatched: Finding[] = [];
  return {
    ...phrases,
    async *examples(): AsyncIterable<Example> {
      const byPhoto = new Map<string, string[]>();
      for await (const { image, caption } of sentences.examples())
        byPhoto.set(image, [...(byPhoto.get(image) ?? []), caption]);
      unmatched = [];
      for await (const example of phrases.examples()) {
        const [parent] = (byPhoto.get(example.image) ?? [])
          .filter((sentence) => holdsGuide(sentence, example.caption))
          .sort((a, b) => b.length - a.length);
        const guide = firstNounRun(example.caption, 'mended');
        if (parent && guide) yield { ...example, guide, caption: caption === 'phrase' ? example.caption : parent };
        else {
          const reason = parent ? 'the phrase has no noun' : 'the phrase is in no sentence of its photo';
          record(unmatched, reason, example.image);
        }
      }
    },
    report() {
      const { read, skipped, ...rest } = phrases.report();
      const count = unmatched.reduce((sum, finding) => sum + finding.count, 0);
      return { ...rest, read: read - count, skipped: [...skipped, ...unmatched] };
    },
  };
}
