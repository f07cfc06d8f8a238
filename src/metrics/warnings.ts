/** What makes a score mean little, though it is the score that pycocoevalcap gives. */
import { brokenWord } from '../text/tokenizer';
import type { MetricName } from './catalog';
import { SIGMA } from './cider';
import { listIds, type ScoredCaption } from './items';
import type { Item } from './metric';

const SPECIAL_TOKEN =
  /<\/?[A-Za-z_]+>|<\|\w+\|>|\[(?:CLS|SEP|PAD|UNK|MASK|BOS|EOS|START|END)\]|\b(?:startseq|endseq|UNK)\b|▁/g;

/** Thai and Lao; Tibetan; Burmese; Khmer; kana; Han. */
const UNSPACED_SCRIPT = /[\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]/;
let segmenter: Intl.Segmenter | undefined;

/** Whether a dictionary finds far more words than spaces do. Text that was cut into words beforehand passes. */
function lacksSpaces(text: string): boolean {
  if (!UNSPACED_SCRIPT.test(text)) return false;
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
  const words = [...segmenter.segment(text.slice(0, 200))].filter(({ isWordLike }) => isWordLike);
  return words.length > 2 * text.slice(0, 200).trim().split(/\s+/).length;
}

function* ofTexts(texts: string[], what: string): Generator<string> {
  const among = (found: unknown[]): string => `${found.length} of ${texts.length} ${what}`;
  const special = texts.map((text) => text.match(SPECIAL_TOKEN)).filter((tokens) => tokens !== null);
  if (special.length > 0) {
    const tokens = listIds([...new Set(special.flat())], 6);
    yield `${among(special)} hold special tokens (${tokens}), which count as words. Take them out before scoring.`;
  }
  const beyondAscii = texts.filter((text) => /[^\0-~]/.test(text));
  const unspaced = beyondAscii.filter(lacksSpaces);
  if (unspaced.length > 0) {
    yield (
      `${among(unspaced)} have no spaces between their words, so each run of text counts as one word and seldom ` +
      'matches. Put spaces between the words, or between the characters, before scoring.'
    );
  }
  const broken = beyondAscii.flatMap((text) => brokenWord(text) ?? []);
  if (broken.length > 0) {
    yield (
      `${among(broken)} have words, such as "${broken[0]}", with letters or marks that pycocoevalcap's tokenizer ` +
      'drops, and so ours does. The pieces count as words, and match more easily than whole words would.'
    );
  }
}

function* ofLengths(items: Item[], weighsNgrams: boolean): Generator<string> {
  const meanLength = (texts: string[][]): number => texts.reduce((sum, { length }) => sum + length, 0) / texts.length;
  const ofCaptions = meanLength(items.map(({ caption }) => caption));
  const ofReferences = meanLength(items.flatMap(({ references }) => references));
  const [shorter, longer] = [Math.min(ofCaptions, ofReferences), Math.max(ofCaptions, ofReferences)];
  if (!(shorter > 0 && longer >= 2 * shorter && longer - shorter >= 2 * SIGMA)) return;
  const [first, second] = ofCaptions > ofReferences ? ['candidates', 'references'] : ['references', 'candidates'];
  yield (
    `The ${first} are ${(longer / shorter).toFixed(1)} times as long as the ${second} (${longer.toFixed(0)} words ` +
    `against ${shorter.toFixed(0)}), so the scores say more about length than about content.` +
    (weighsNgrams ? " CIDEr's length penalty takes its score to nearly 0." : '')
  );
}

/** `hasDocuments`: CIDEr's document frequencies come from another corpus. */
export function* warnings(
  captions: readonly ScoredCaption[],
  items: Item[],
  names: MetricName[],
  hasDocuments: boolean,
): Generator<string> {
  const empty = items.filter(({ caption }) => caption.length === 0).map(({ id }) => id);
  if (empty.length > 0) yield `Empty captions score 0 and stay in the corpus: ${listIds(empty)}.`;
  const blank = items.filter(({ references }) => references.some((words) => words.length === 0)).map(({ id }) => id);
  if (blank.length > 0) yield `An empty reference counts as one that nothing matches: ${listIds(blank)}.`;
  const weighsNgrams = names.some((name) => name.startsWith('cider'));
  if (weighsNgrams && !hasDocuments && items.every(({ references }) => `${references}` === `${items[0].references}`)) {
    yield (
      'CIDEr is 0 for a single image, or for images with the same references: it weighs each n-gram by how rare it ' +
      'is among the images scored, and here none is rare. Score more images together, or take the document frequencies from another corpus ' +
      '(--frequencies FILE, or the option `documents`).'
    );
  }
  if (names.every((name) => name === 'match')) return; // The rest is about our tokens, which nothing then reads.
  yield* ofTexts(
    captions.map(({ caption }) => caption),
    'candidates',
  );
  yield* ofTexts(
    captions.flatMap(({ references }) => references),
    'references',
  );
  yield* ofLengths(items, weighsNgrams);
}
