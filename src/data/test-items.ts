/** What a system is asked to caption in a test, and what its captions are scored against. */
import { Examples, type GuidedExample } from '../core';
import { mentions, tertileGuides } from '../corpus/guides';
import type { Example, Split } from '../corpus/types';
import { UserError } from '../io/errors';
import { sample, seeded, shuffle } from '../io/random';
import { labelKindOf, NO_GUIDES, type PreparedCorpus } from './prepared';

export const REFERENCES = ['own', 'holding', 'id'] as const;

export interface TestChoice {
  split?: Split;
  guides?: string;
  /**
   * `own`: each example against its own caption, as in the paper's Table 4. `holding`: each photo's guides against
   * those of its captions that hold the guide, as for Tables 5 and 6. `id`: the examples that share a photo
   * and an id, such as a region's, are one item, against all of their captions.
   */
  references?: (typeof REFERENCES)[number];
  /** At most this many examples; with `holding`, photos; with `id`, ids. */
  sample?: number;
}

export interface TestItem extends GuidedExample {
  imageId?: string | number;
  /** What its references share, if they are grouped by id. */
  id?: string;
  /** Object, concept or action, where a label says so. */
  kind?: string;
}

/**
 * Labels give a guide from each confidence tertile (section 4.2); another source gives one guide from the photo's
 * captions; and no guide is held by every caption.
 */
function itemsOf(corpus: PreparedCorpus, examples: Example[], source: string): TestItem[] {
  const [{ image, imageId }, kind] = [examples[0], labelKindOf(source)];
  const random = seeded('test guides', image);
  // T2-Guiding lists each of a photo's labels as an example of its own.
  const found = kind ? examples.map((example) => corpus.labels(kind, example)) : undefined;
  const labels = found?.flatMap((each) => each.labels) ?? [];
  const guides = found
    ? tertileGuides(labels, found[0].threshold, random)
    : sample(
        examples.flatMap((example) => corpus.candidates(source, example)),
        1,
        random,
      );
  const captions = examples.map(({ caption }) => caption).filter(Boolean);
  return guides.map((guide) => {
    const references = captions.filter((caption) => !guide || mentions(caption, guide));
    return {
      image,
      imageId,
      guide,
      caption: references[0] ?? '',
      references,
      kind: labels.find(({ label }) => label === guide)?.kind,
    };
  });
}

/** The guide is one of those of the first example that has any. */
function itemOfId(corpus: PreparedCorpus, examples: Example[], source: string): TestItem[] {
  const [{ image, imageId, id }, references] = [examples[0], examples.map(({ caption }) => caption).filter(Boolean)];
  if (id === undefined)
    throw new UserError(
      `${corpus.name}: an example of ${image} has no id to group its references by. Name the column, as in --columns id=region_id, or "columns": {"id": "region_id"} in a study file.`,
    );
  const guides = examples.map((example) => corpus.candidates(source, example)).find(({ length }) => length > 0) ?? [];
  return sample(guides, 1, seeded('test guides', image, id)).map((guide) => ({
    image,
    imageId,
    id,
    guide,
    caption: references[0] ?? '',
    references,
  }));
}

/** Its examples are `TestItem`s. */
export async function testSplit(
  corpus: PreparedCorpus,
  test: TestChoice,
  inputs = corpus.features.inputs,
): Promise<Examples> {
  const { split, guides: source = corpus.guides, references = 'own', sample: count = Infinity } = test;
  if (source !== NO_GUIDES && references === 'own') {
    const { examples } = await corpus.guided(split, source, inputs);
    return count < examples.length ? examples.sample(count) : examples;
  }
  const groups = new Map<string, Example[]>();
  for (const example of corpus.usable(split, inputs)) {
    const group = JSON.stringify([example.image, references === 'id' && example.id]);
    if (!groups.get(group)?.push(example)) groups.set(group, [example]);
  }
  const kept = new Set(sample([...groups.keys()], count, seeded('test sample')));
  const itemsIn = references === 'id' ? itemOfId : itemsOf;
  const items = [...groups].flatMap(([group, examples]) => (kept.has(group) ? itemsIn(corpus, examples, source) : []));
  return new Examples(items.length, (index) => items[index], corpus.features);
}

/** In a shuffled ring each photo takes its neighbour's place, so none keeps its own features. */
export function withOthersPhotos(items: Examples): Examples {
  const ring = shuffle([...new Set(Array.from(items, ({ image }) => image))], seeded('shuffled photos'));
  const seen = new Map(ring.map((image, place) => [image, ring[(place + 1) % ring.length]]));
  return items.map((item) => ({ ...item, image: seen.get(item.image) as string }));
}
