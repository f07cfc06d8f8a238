import { createHash } from 'node:crypto';
import { type Item, meanOf, type Metric } from './metric';
import { countNgrams, LONGEST_NGRAM, type NgramCounts, ngramsOf, sentencesOf, startsOf } from './ngrams';

/** The width of the length penalty, in words. */
export const SIGMA = 6;

/** For each image of a corpus, its tokenized references. */
export type Documents = readonly (readonly string[][])[];

/**
 * CIDEr-D (Vedantam et al. 2015, section 8), which the field reports as "CIDEr". Document frequencies come from
 * `documents` if given, else from the references being scored.
 */
export function cider(documents?: Documents): Metric {
  return {
    signature: `cider:D,sigma=${SIGMA},df=${sourceOf(documents)}`,
    statistics: (items) => scoreAll(items, documents).map((score) => [score]),
    aggregate: meanOf('CIDEr'),
  };
}

/** CIDEr once every word of the guide is taken out of caption and references: echoing the guide earns nothing. */
export function ciderBeyondGuide(documents?: Documents): Metric {
  return {
    signature: `cider-beyond:D,sigma=${SIGMA},df=${sourceOf(documents)}`,
    statistics: (items) => scoreAll(items.map(withoutGuide), documents).map((score) => [score]),
    aggregate: meanOf('CIDEr_beyond'),
  };
}

function withoutGuide(item: Item): Item {
  const rest = (tokens: string[]): string[] => tokens.filter((token) => !item.guide?.includes(token));
  return { ...item, caption: rest(item.caption), references: item.references.map(rest) };
}

function scoreAll(items: readonly Item[], documents?: Documents): number[] {
  // Sentence i is example i's caption. The references follow the captions, and the documents follow them.
  const references = items.map((item) => item.references);
  const firstReference = startsOf(references, items.length);
  const firstOfDocument = documents ? startsOf(documents, firstReference[items.length]) : firstReference;
  const orders = documents ? countNgrams([...sentencesOf(items), ...documents.flat()]) : ngramsOf(items);
  const cosines = orders.map((ngrams) =>
    clippedCosines(ngrams, inverseDocumentFrequencies(ngrams, firstOfDocument), firstReference),
  );
  const lengths = orders[1].totals; // pycocoevalcap measures length in bigrams.
  return items.map((item, caption) => {
    let total = 0;
    for (let reference = firstReference[caption]; reference < firstReference[caption + 1]; reference++) {
      const lengthPenalty = Math.exp(-((lengths[caption] - lengths[reference]) ** 2) / (2 * SIGMA ** 2));
      for (const ofOrder of cosines) total += lengthPenalty * ofOrder[reference];
    }
    return (10 * total) / (LONGEST_NGRAM * item.references.length);
  });
}

/** log(images / images whose references hold the n-gram), by id. An unseen n-gram counts as seen once. */
function inverseDocumentFrequencies({ size, starts, ids }: NgramCounts, firstOfDocument: number[]): Float64Array {
  const documents = firstOfDocument.length - 1;
  const weights = new Float64Array(size);
  const lastSeenIn = new Int32Array(size).fill(-1);
  for (let document = 0; document < documents; document++) {
    for (let entry = starts[firstOfDocument[document]]; entry < starts[firstOfDocument[document + 1]]; entry++) {
      if (lastSeenIn[ids[entry]] !== document) weights[ids[entry]]++;
      lastSeenIn[ids[entry]] = document;
    }
  }
  for (let id = 0; id < size; id++) weights[id] = Math.log(documents / Math.max(1, weights[id]));
  return weights;
}

/**
 * By reference: the cosine of its TF-IDF vector and its caption's, where repeating an n-gram more often than the
 * reference does earns nothing.
 */
function clippedCosines(ngrams: NgramCounts, weights: Float64Array, firstReference: number[]): Float64Array {
  const { size, starts, ids, counts, totals } = ngrams;
  const cosines = new Float64Array(totals.length);
  const inCaption = new Int32Array(size);
  for (let caption = 0; caption + 1 < firstReference.length; caption++) {
    for (let entry = starts[caption]; entry < starts[caption + 1]; entry++) inCaption[ids[entry]] = counts[entry];
    for (let reference = firstReference[caption]; reference < firstReference[caption + 1]; reference++) {
      let product = 0;
      for (let entry = starts[reference]; entry < starts[reference + 1]; entry++) {
        product += Math.min(inCaption[ids[entry]], counts[entry]) * counts[entry] * weights[ids[entry]] ** 2;
      }
      if (product > 0)
        cosines[reference] = product / (norm(ngrams, caption, weights) * norm(ngrams, reference, weights));
    }
    for (let entry = starts[caption]; entry < starts[caption + 1]; entry++) inCaption[ids[entry]] = 0;
  }
  return cosines;
}

function norm({ starts, ids, counts }: NgramCounts, sentence: number, weights: Float64Array): number {
  let squares = 0;
  for (let entry = starts[sentence]; entry < starts[sentence + 1]; entry++) {
    squares += (counts[entry] * weights[ids[entry]]) ** 2;
  }
  return Math.sqrt(squares);
}

function sourceOf(documents?: Documents): string {
  if (!documents) return 'references';
  const hash = createHash('sha256');
  for (const document of documents) hash.update(JSON.stringify(document));
  return `${documents.length}-images-${hash.digest('hex').slice(0, 8)}`;
}
