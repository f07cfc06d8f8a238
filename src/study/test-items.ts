/** What a system is asked to caption in a test, and what its captions are scored against. */
import { mentions, tertileGuides } from '../corpus/guides';
import { UserError } from '../io/errors';
import { pick, sample, seeded, shuffle } from '../io/random';
import type { Photo } from './photo-features';
import { labelKindOf, type PhotoExample, type PreparedCorpus } from './prepared';
import { NO_GUIDES, type TestEntry } from './types';

export interface TestItem extends Photo {
  imageId?: string | number;
  guide: string;
  /** Object, concept or action, where a label says so. */
  kind?: string;
  references: string[];
  /** The photo whose features the model is given: this one, unless photos are shuffled. */
  seen: Photo;
}

type Unseen = Omit<TestItem, 'seen'>;

/** An item for each example, as in the paper's Table 4, with one of its guides and its own caption. */
async function byExample(
  corpus: PreparedCorpus,
  { split, sample: count }: TestEntry,
  source: string,
): Promise<Unseen[]> {
  const examples = await corpus.guided(split, source);
  const indices = sampled(
    Array.from({ length: examples.length }, (_, index) => index),
    count,
  );
  return indices.map((index) => {
    const { image, key, caption, guides } = examples.at(index);
    return { image, key, guide: pick(guides, seeded('test guide', image, caption)), references: [caption] };
  });
}

/**
 * Items for each photo, against those of its captions that hold the guide. Labels give a guide from each confidence
 * tertile (section 4.2); another source gives one guide from the photo's captions; no guide is held by every caption.
 */
function byPhoto(corpus: PreparedCorpus, { split, sample: count }: TestEntry, source: string): Unseen[] {
  const photos = new Map<string, PhotoExample[]>();
  for (const example of corpus.examples)
    if (!split || example.split === split) photos.set(example.image, [...(photos.get(example.image) ?? []), example]);
  const kind = labelKindOf(source);
  return sampled([...photos.values()], count).flatMap((examples) => {
    const { image, imageId, key } = examples[0];
    const random = seeded('test guides', image);
    // T2-Guiding lists each of a photo's labels as an example of its own.
    const found = kind ? examples.map((example) => corpus.labels(kind, example)) : undefined;
    const guides = found
      ? tertileGuides(
          found.flatMap(({ labels }) => labels),
          found[0].threshold,
          random,
        )
      : sample(
          examples.flatMap((example) => corpus.candidates(source, example)),
          1,
          random,
        );
    const captions = examples.map(({ caption }) => caption).filter(Boolean);
    return guides.map((guide) => ({
      image,
      imageId,
      key,
      guide,
      kind: found?.[0].labels.find(({ label }) => label === guide)?.kind,
      references: captions.filter((caption) => !guide || mentions(caption, guide)),
    }));
  });
}

function sampled<T>(items: T[], count = Infinity): T[] {
  const kept = new Set(sample(items, count, seeded('test sample')));
  return items.filter((item) => kept.has(item));
}

export async function testItems(corpus: PreparedCorpus, test: TestEntry): Promise<TestItem[]> {
  const source = test.guides ?? corpus.guides;
  const items =
    source === NO_GUIDES || test.references === 'holding'
      ? byPhoto(corpus, test, source)
      : await byExample(corpus, test, source);
  if (items.length === 0) throw noExamples(corpus, test.split, source);
  // In a shuffled ring each photo takes its neighbour's features, so none keeps its own.
  const ring = shuffle(
    [...new Map(items.map(({ image, key }) => [image, { image, key }])).values()],
    seeded('shuffled photos'),
  );
  const seen = new Map(
    ring.map(({ image }, place) => [image, ring[test.shufflePhotos ? (place + 1) % ring.length : place]]),
  );
  return items.map((item) => ({ ...item, seen: seen.get(item.image) as Photo }));
}

export function noExamples(corpus: PreparedCorpus, split: string | undefined, source: string): UserError {
  const inSplit = [...corpus.examples].some((example) => !split || example.split === split);
  return new UserError(
    inSplit
      ? `${corpus.name}: no ${split ?? 'test'} example has a guide from the source "${source}". Choose another source.`
      : `${corpus.name} has no usable ${split ?? 'test'} examples. Add some, or have its splits drawn by photo ("splits": "draw" in a study file, --draw-splits for train).`,
  );
}
