/** Two corpora that differ only in style: phrases, and the sentences that they were cut from. */
import { normalizeGuide } from './guides';
import { firstNounRun } from './entities';
import type { Corpus, Example } from './types';

/**
 * The phrases that stand in one of their photo's sentences, each with its first noun run as the guide. The caption is
 * the phrase, or the longest such sentence. The sentences are held in memory.
 */
export function matchedCorpus(phrases: Corpus, sentences: Corpus, caption: 'phrase' | 'sentence'): Corpus {
  let unmatched = 0;
  return {
    ...phrases,
    async *examples(): AsyncIterable<Example> {
      const byPhoto = new Map<string, string[]>();
      for await (const { image, caption } of sentences.examples())
        byPhoto.set(image, [...(byPhoto.get(image) ?? []), caption]);
      unmatched = 0;
      for await (const example of phrases.examples()) {
        const [parent] = (byPhoto.get(example.image) ?? [])
          .filter((sentence) => ` ${normalizeGuide(sentence)} `.includes(` ${normalizeGuide(example.caption)} `))
          .sort((a, b) => b.length - a.length);
        const guide = firstNounRun(example.caption, 'mended');
        if (parent && guide) yield { ...example, guide, caption: caption === 'phrase' ? example.caption : parent };
        else unmatched++;
      }
    },
    report() {
      const { read, skipped, ...rest } = phrases.report();
      const finding = {
        reason: 'the phrase has no noun, or is in no sentence of its photo',
        count: unmatched,
        places: [],
      };
      return { ...rest, read: read - unmatched, skipped: unmatched > 0 ? [...skipped, finding] : skipped };
    },
  };
}
