/** A corpus made ready for runs: its photos' features extracted, and its examples on disk with their guides. */
import { Examples, type ImageInput } from '../core';
import { guideSource } from '../corpus/guides';
import { describeFindings } from '../corpus/report';
import type { Corpus, Example, Label, ReadReport, Split } from '../corpus/types';
import { UserError } from '../io/errors';
import { pick, seeded } from '../io/random';
import { RowFile } from '../io/row-file';
import { labellerNamed } from '../vision/labels';
import { type FeatureSource, openPhotoFeatures, type PhotoFeatures, type Remember } from './photo-features';
import type { DataReporter } from './reporter';

export type LabelKind = 'detector' | 'labeller';

/** The guide source that gives no guide. */
export const NO_GUIDES = 'none';

/** The shares of the training photos, and of the others, that are used. */
export interface Sampling {
  sample?: number;
  heldOutSample?: number;
}

export interface Preparation extends Sampling, DataReporter {
  /** What messages call the corpus. */
  name: string;
  /** The guide source of what names none. By default the corpus's own guides, else `salient`. */
  guides?: string;
  /** The guide sources that will be asked for; `undefined` stands for the default. */
  guideSources: Iterable<string | undefined>;
  features: Record<string, FeatureSource>;
  labellers: Record<LabelKind, string>;
  keep(example: Example): boolean;
  /** Only a share of the photos is prepared, so it is no fault if none of them can be used. */
  isPart?: boolean;
  /** With this, features may be left unextracted until `extract` asks for them. */
  remember?: Remember;
}

/** What became of a corpus's examples, for the manifest. */
export interface CorpusRecord extends ReadReport {
  fingerprint: string;
  skippedPhotos: { image: string; reason: string }[];
  /** By split and guide source: the examples, and those of them that have a guide. */
  guided: Record<string, { examples: number; kept: number }>;
}

/** An example with the guides that fit its caption. `key` is there for the fingerprint, where photos are read. */
type GuidedRow = { image: string; key?: string; caption: string; guides: string[] };

/** By split, what extracts a feature of its photos. */
type PutOff = Map<Split | undefined, (feature: string) => Promise<unknown>>;

/** Photos are extracted this many at a time, so that memory does not grow with the corpus. */
const PHOTOS_AT_ONCE = 100_000;
const PHOTOS_LISTED = 5;

/** From 0 to 1. A sample holds the photos whose place is below its share, and so all those of a smaller one. */
export const samplePlace = ({ image }: Pick<Example, 'image'>): number => seeded('sample', image)();

/** Whether the example is in the corpus's sample, which keeps or leaves out photos whole. */
export function isSampled({ sample, heldOutSample }: Sampling, { split, image }: Example): boolean {
  const share = split === 'train' ? sample : heldOutSample;
  return share === undefined || samplePlace({ image }) < share;
}

export function labelKindOf(source: string): LabelKind | undefined {
  return source === NO_GUIDES ? undefined : guideSource(source).needs;
}

export class PreparedCorpus {
  readonly name: string;
  private readonly views = new Map<string, Promise<RowFile<GuidedRow>>>();
  private lastLabels?: { of: string; labels?: Label[] };

  private constructor(
    readonly corpus: Corpus,
    readonly features: PhotoFeatures,
    readonly examples: RowFile<Example>,
    /** The guide source of runs and tests that name none. */
    readonly guides: string,
    readonly record: CorpusRecord,
    private readonly options: Preparation,
    private readonly putOff: PutOff,
  ) {
    this.name = options.name;
  }

  static async open(corpus: Corpus, options: Preparation): Promise<PreparedCorpus> {
    const { name, onNote, signal } = options;
    const brings = { guide: false, detector: false, labeller: false };
    async function* needed(): AsyncGenerator<Example> {
      for await (const example of corpus.examples()) {
        signal?.throwIfAborted();
        brings.guide ||= Boolean(example.guide);
        for (const kind of ['detector', 'labeller'] as const) brings[kind] ||= Boolean(example.labels?.[kind]);
        if (options.keep(example) && isSampled(options, example)) yield example;
      }
    }
    const examples = await RowFile.from(needed());
    const report = corpus.report();
    for (const finding of describeFindings(report)) onNote?.(`${name}: ${finding}`);
    const guides = options.guides ?? (brings.guide ? 'given' : 'salient');
    const kinds = [...options.guideSources].flatMap((source = guides) => labelKindOf(source) ?? []);
    const labellers = kinds.filter((kind) => !brings[kind]).map((kind) => labellerNamed(options.labellers[kind]));
    const features = await openPhotoFeatures(corpus, options.features, labellers);
    const putOff: PutOff = new Map();
    const skippedPhotos = await extractAll(examples, features, options, putOff);
    const record = { ...report, fingerprint: examples.fingerprint, skippedPhotos, guided: {} };
    return new PreparedCorpus(corpus, features, examples, guides, record, options, putOff);
  }

  /** Makes sure that the `inputs` of a split's photos, or of all, can be read. */
  async extract(split: Split | undefined, inputs: readonly ImageInput[]): Promise<void> {
    for (const [own, extract] of this.putOff)
      if (!split || own === split)
        for (const { feature } of inputs.filter(this.features.isStored)) await extract(feature);
  }

  /** The labels that came with the corpus, else the labeller's; and the confidence that they must pass. */
  labels(
    kind: LabelKind,
    { image, labels }: Pick<Example, 'image' | 'labels'>,
  ): { labels: Label[]; threshold: number } {
    if (labels?.[kind]) return { labels: labels[kind], threshold: -Infinity };
    const [labeller, of] = [labellerNamed(this.options.labellers[kind]), `${kind} ${image}`];
    if (this.lastLabels?.of !== of) this.lastLabels = { of, labels: this.features.labels(labeller, image) };
    return { labels: this.lastLabels.labels ?? [], threshold: labeller.threshold };
  }

  /** The guides that fit the example's caption. */
  candidates(source: string, example: Example): string[] {
    if (source === NO_GUIDES) return [''];
    const { needs, candidates } = guideSource(source);
    return candidates(needs ? { ...example, labels: { [needs]: this.labels(needs, example).labels } } : example);
  }

  /** The examples of a split, or of all, whose photos have the `inputs`. */
  *usable(split: Split | undefined, inputs: readonly ImageInput[] = this.features.inputs): Generator<Example> {
    for (const example of this.examples)
      if ((!split || example.split === split) && inputs.every((input) => this.features.has(example.image, input)))
        yield example;
  }

  /** Those of them that have a guide from `source`, and a fingerprint of their text and of the photos that are read. */
  async guided(
    split: Split | undefined,
    source: string,
    inputs: readonly ImageInput[] = this.features.inputs,
  ): Promise<{ examples: Examples; fingerprint: string }> {
    const readsPhotos = inputs.some(this.features.isStored);
    const view = JSON.stringify([split, source, readsPhotos, inputs.filter((input) => !this.features.isStored(input))]);
    if (!this.views.has(view)) this.views.set(view, RowFile.from(this.withGuides(split, source, inputs, readsPhotos)));
    const rows = (await this.views.get(view)) as RowFile<GuidedRow>;
    const draw: Examples['draw'] = (index, random) => {
      const { image, caption, guides } = rows.at(index);
      if (guides.length === 1) return { image, guide: guides[0], caption };
      return { image, guide: pick(guides, random ?? seeded('test guide', image, caption)), caption, guides };
    };
    return { examples: new Examples(rows.length, draw, this.features), fingerprint: rows.fingerprint };
  }

  /** Why a split has no example. */
  noExamples(split: Split | undefined, source: string): UserError {
    return new UserError(
      this.usable(split).next().done
        ? `${this.name} has no usable ${split ?? 'test'} examples. Add some, or have its splits drawn by photo ("splits": "draw" in a study file, --draw-splits for train).`
        : `${this.name}: no ${split ?? 'test'} example has a guide from the source "${source}". Choose another source.`,
    );
  }

  private *withGuides(
    split: Split | undefined,
    source: string,
    inputs: readonly ImageInput[],
    readsPhotos: boolean,
  ): Generator<GuidedRow> {
    const counts = { examples: 0, kept: 0 };
    for (const example of this.usable(split, inputs)) {
      const { image, caption } = example;
      const guides = caption || example.split === 'test' ? this.candidates(source, example) : [];
      counts.examples++;
      if (guides.length === 0) continue;
      counts.kept++;
      yield { image, key: readsPhotos ? this.features.keyOf(image) : undefined, caption, guides };
    }
    const name = `${split ?? 'all'}, ${source} guides`;
    if (counts.kept < counts.examples && !this.record.guided[name])
      this.options.onNote?.(
        `${this.name}, ${name}: ${counts.kept} of ${counts.examples} examples have one; the others are left out`,
      );
    this.record.guided[name] = counts;
  }
}

async function extractAll(
  examples: RowFile<Example>,
  features: PhotoFeatures,
  { name, isPart, remember, onExtraction, onNote, signal }: Preparation,
  putOff: PutOff,
): Promise<CorpusRecord['skippedPhotos']> {
  const skipped = new Map<string, string>();
  const onProgress = (done: number, total: number, extractor: string): void =>
    onExtraction?.(`${name}, ${extractor}`, done, total);
  const [skip, options] = [skipped.set.bind(skipped), { onProgress, signal }];
  for (let next = 0; next < examples.length;) {
    const [first, images, bySplit] = [next, new Set<string>(), new Map<Split | undefined, Set<string>>()];
    while (next < examples.length && images.size < PHOTOS_AT_ONCE) {
      const { image, split } = examples.at(next++);
      images.add(image);
      bySplit.set(split, (bySplit.get(split) ?? new Set<string>()).add(image));
    }
    // What is remembered is held in memory, so a larger corpus does without.
    if (!remember || next - first < examples.length) await features.extract([...images], skip, options);
    else
      for (const [split, own] of bySplit) putOff.set(split, await features.examine([...own], skip, options, remember));
  }
  if (skipped.size === 0) return [];
  let lost = 0;
  for (const { image } of examples) lost += Number(skipped.has(image));
  const listed = [...skipped]
    .slice(0, PHOTOS_LISTED)
    .map(([image, reason]) => `\n  ${image}: ${reason}`)
    .join('');
  if (lost === examples.length && !isPart) throw new UserError(`${name}: none of its photos can be used:${listed}`);
  onNote?.(`${name}: skipped ${skipped.size} photos, with ${lost} examples, such as:${listed}`);
  return [...skipped].map(([image, reason]) => ({ image, reason }));
}
