/** What a system is asked to caption in a test, and what its captions are scored against. */
import { Examples, type GuidedExample } from '../core';
import { mentions, tertileGuides } from '../corpus/guides';
import type { Example, Split } from '../corpus/types';
import { sample, seeded } from '../io/random';
import { labelKindOf, NO_GUIDES, type PreparedCorpus } from './prepared';

export interface TestChoice {
  split?: Split;
  guides?: string;
  /**
   * `own`: each example against its own caption, as in the paper's Table 4. `holding`: each photo's guides against
   * those of its captions that hold the guide, as for Tables 5 and 6.
   */
  references?: 'own' | 'holding';
  /** At most this many examples; with `holding`, photos. */
  sample?: number;
}

export interface TestItem extends GuidedExample {
  imageId?: string | number;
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

/** Its examples are `TestItem`s. */
export async function testSplit(
  corpus: PreparedCorpus,
  test: TestChoice,
  inputs = corpus.features.inputs,
): Promise<Examples> {
  const { split, guides: source = corpus.guides, sample: count = Infinity } = test;
  if (source !== NO_GUIDES && test.references !== 'holding') {
    const { examples } = await corpus.guided(split, source, inputs);
    return count < examples.length ? examples.sample(count) : examples;
  }
  const photos = new Map<string, Example[]>();
  for (const example of corpus.usable(split, inputs))
    photos.set(example.image, [...(photos.get(example.image) ?? []), example]);
  const kept = new Set(sample([...photos.keys()], count, seeded('test sample')));
  const items = [...photos].flatMap(([image, examples]) => (kept.has(image) ? itemsOf(corpus, examples, source) : []));
  return new Examples(items.length, (index) => items[index], corpus.features);
}
