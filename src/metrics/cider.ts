import { createHash } from 'node:crypto';
import { type Item, meanOf, type Metric } from './metric';
import { eachDistinct, LONGEST_NGRAM, NgramIndex, type Ngrams, occurrences } from './ngrams';

const SIGMA = 6;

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
  const index = new NgramIndex();
  const encodeAll = (sentences: readonly string[][]): Ngrams[] => sentences.map((tokens) => index.encode(tokens));
  const captions = encodeAll(items.map((item) => item.caption));
  const references = items.map((item) => encodeAll(item.references));
  const weights = inverseDocumentFrequencies(documents?.map(encodeAll) ?? references, index);
  return captions.map((caption, position) => consensus(caption, references[position], weights));
}

/** log(images / images whose references hold the n-gram), by id. An unseen n-gram counts as seen once. */
function inverseDocumentFrequencies(documents: Ngrams[][], index: NgramIndex): Float64Array {
  const frequencies = new Float64Array(index.size);
  const lastSeenIn = new Int32Array(index.size).fill(-1);
  documents.forEach((sentences, document) => {
    for (const sentence of sentences) {
      for (const ids of sentence) {
        for (const id of ids) {
          if (lastSeenIn[id] !== document) frequencies[id]++;
          lastSeenIn[id] = document;
        }
      }
    }
  });
  return frequencies.map((frequency) => Math.log(documents.length / Math.max(1, frequency)));
}

function consensus(caption: Ngrams, references: Ngrams[], weights: Float64Array): number {
  let total = 0;
  for (const reference of references) {
    // pycocoevalcap measures length in bigrams.
    const lengthPenalty = Math.exp(-((caption[1].length - reference[1].length) ** 2) / (2 * SIGMA ** 2));
    for (let order = 0; order < LONGEST_NGRAM; order++) {
      total += lengthPenalty * clippedCosine(caption[order], reference[order], weights);
    }
  }
  return (10 * total) / (LONGEST_NGRAM * references.length);
}

/** The cosine of two TF-IDF vectors, where repeating an n-gram more often than the reference does earns nothing. */
function clippedCosine(caption: number[], reference: number[], weights: Float64Array): number {
  let product = 0;
  eachDistinct(caption, (id, count) => {
    const wanted = occurrences(reference, id);
    product += Math.min(count, wanted) * wanted * weights[id] ** 2;
  });
  return product === 0 ? 0 : product / (norm(caption, weights) * norm(reference, weights));
}

function norm(ids: number[], weights: Float64Array): number {
  let squares = 0;
  eachDistinct(ids, (id, count) => (squares += (count * weights[id]) ** 2));
  return Math.sqrt(squares);
}

function sourceOf(documents?: Documents): string {
  if (!documents) return 'references';
  const hash = createHash('sha256');
  for (const document of documents) hash.update(JSON.stringify(document));
  return `${documents.length}-images-${hash.digest('hex').slice(0, 8)}`;
}
