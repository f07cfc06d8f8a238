/** A corpus made ready for runs: its photos' features extracted, and its examples on disk with their guides. */
import { guideSource } from '../corpus/guides';
import { describeFindings } from '../corpus/report';
import type { Corpus, Example, Label, ReadReport, Split } from '../corpus/types';
import { UserError } from '../io/errors';
import { seeded } from '../io/random';
import { RowFile } from '../io/row-file';
import { labellerNamed } from '../vision/labels';
import { isSampled, openStudyCorpus } from './corpora';
import type { Needs } from './needs';
import { openPhotoFeatures, type Photo, type PhotoFeatures } from './photo-features';
import type { Reporter } from './reporter';
import { NO_GUIDES, type Study } from './types';

export type LabelKind = 'detector' | 'labeller';
export type PhotoExample = Example & Photo;

/** An example with the guides that fit its caption. */
export interface GuidedExample extends Photo {
  caption: string;
  guides: string[];
}

/** What became of a corpus's examples, for the manifest. */
export interface CorpusRecord extends ReadReport {
  fingerprint: string;
  skippedPhotos: { image: string; reason: string }[];
  /** By split and guide source: the examples, and those of them that have a guide. */
  guided: Record<string, { examples: number; kept: number }>;
}

/** Photos are extracted this many at a time, so that memory does not grow with the corpus. */
const PHOTOS_AT_ONCE = 100_000;
const PHOTOS_LISTED = 5;

export class PreparedCorpus {
  private readonly views = new Map<string, Promise<RowFile<GuidedExample>>>();
  private lastLabels?: { of: string; labels: Label[] };

  private constructor(
    private readonly study: Study,
    readonly name: string,
    readonly corpus: Corpus,
    readonly features: PhotoFeatures,
    readonly examples: RowFile<PhotoExample>,
    /** The guide source of runs and tests that name none. */
    readonly guides: string,
    readonly record: CorpusRecord,
    private readonly reporter: Reporter,
  ) {}

  /** With `[k, n]`, only the k-th of n shares of the photos. */
  static async open(
    study: Study,
    name: string,
    needs: Needs,
    reporter: Reporter,
    [part, parts] = [1, 1],
  ): Promise<PreparedCorpus> {
    const entry = study.corpora[name];
    const corpus = await openStudyCorpus(study, name);
    const brings = { guide: false, detector: false, labeller: false };
    async function* needed(): AsyncGenerator<Example> {
      for await (const example of corpus.examples()) {
        reporter.signal?.throwIfAborted();
        if (!needs.splits.has(example.split) || !isSampled(entry, example)) continue;
        if (parts > 1 && Math.floor(seeded('part', example.image)() * parts) !== part - 1) continue;
        brings.guide ||= Boolean(example.guide);
        for (const kind of ['detector', 'labeller'] as const) brings[kind] ||= Boolean(example.labels?.[kind]);
        yield example;
      }
    }
    const all = await RowFile.from(needed());
    try {
      const report = corpus.report();
      for (const finding of describeFindings(report)) reporter.onNote?.(`${name}: ${finding}`);
      const guides = entry.guides ?? (brings.guide ? 'given' : 'salient');
      const kinds = [...needs.guides]
        .flatMap((source = guides) => labelKindOf(source) ?? [])
        .filter((kind) => !brings[kind]);
      const sources = Object.fromEntries(
        [...needs.inputs].map((input) => [input, entry.features?.[input] ?? study.features[input]]),
      );
      const features = await openPhotoFeatures(
        study,
        corpus,
        sources,
        kinds.map((kind) => labellerNamed(study.labellers[kind])),
      );

      const skipped = new Map<string, string>();
      const examples = await RowFile.from(withKeys(all, features, skipped, name, reporter));
      const skippedPhotos = [...skipped].map(([image, reason]) => ({ image, reason }));
      const listed = skippedPhotos
        .slice(0, PHOTOS_LISTED)
        .map(({ image, reason }) => `\n  ${image}: ${reason}`)
        .join('');
      if (examples.length === 0 && skipped.size > 0 && parts === 1)
        throw new UserError(`${name}: none of its photos can be used:${listed}`);
      if (skipped.size > 0)
        reporter.onNote?.(
          `${name}: skipped ${skipped.size} photos, with ${all.length - examples.length} examples; manifest.json lists them all:${listed}`,
        );
      const record = { ...report, fingerprint: examples.fingerprint, skippedPhotos, guided: {} };
      return new PreparedCorpus(study, name, corpus, features, examples, guides, record, reporter);
    } finally {
      all.close();
    }
  }

  /** The labels that came with the corpus, else the study's labeller's; and the confidence that they must pass. */
  labels(kind: LabelKind, example: PhotoExample): { labels: Label[]; threshold: number } {
    const labeller = labellerNamed(this.study.labellers[kind]);
    const own = example.labels?.[kind];
    if (own || !this.features.canLabel(labeller)) return { labels: own ?? [], threshold: -Infinity };
    const of = `${kind} ${example.key}`;
    if (this.lastLabels?.of !== of) this.lastLabels = { of, labels: this.features.labels(labeller, example) };
    return { labels: this.lastLabels.labels, threshold: labeller.threshold };
  }

  /** The guides that fit the example's caption. */
  candidates(source: string, example: PhotoExample): string[] {
    if (source === NO_GUIDES) return [''];
    const { needs, candidates } = guideSource(source);
    return candidates(needs ? { ...example, labels: { [needs]: this.labels(needs, example).labels } } : example);
  }

  /** The examples of a split, or of all, that have a guide from `source`. */
  guided(split: Split | undefined, source: string): Promise<RowFile<GuidedExample>> {
    const name = `${split ?? 'all'}, ${source} guides`;
    if (!this.views.has(name)) this.views.set(name, RowFile.from(this.withGuides(split, source, name)));
    return this.views.get(name) as Promise<RowFile<GuidedExample>>;
  }

  async close(): Promise<void> {
    this.examples.close();
    for (const view of await Promise.allSettled(this.views.values()))
      if (view.status === 'fulfilled') view.value.close();
  }

  private *withGuides(split: Split | undefined, source: string, name: string): Generator<GuidedExample> {
    const counts = (this.record.guided[name] = { examples: 0, kept: 0 });
    for (const example of this.examples) {
      if (split && example.split !== split) continue;
      counts.examples++;
      const guides = example.caption ? this.candidates(source, example) : [];
      if (guides.length === 0) continue;
      counts.kept++;
      yield { image: example.image, key: example.key, caption: example.caption, guides };
    }
    if (counts.kept < counts.examples)
      this.reporter.onNote?.(
        `${this.name}, ${name}: ${counts.kept} of ${counts.examples} examples have one; the others are left out`,
      );
  }
}

export function labelKindOf(source: string): LabelKind | undefined {
  return source === NO_GUIDES ? undefined : guideSource(source).needs;
}

async function* withKeys(
  examples: RowFile<Example>,
  features: PhotoFeatures,
  skipped: Map<string, string>,
  name: string,
  { onExtraction, signal }: Reporter,
): AsyncGenerator<PhotoExample> {
  for (let start = 0; start < examples.length;) {
    const images = new Set<string>();
    let end = start;
    while (end < examples.length && images.size < PHOTOS_AT_ONCE) images.add(examples.at(end++).image);
    const onProgress = (done: number, total: number, extractor: string): void =>
      onExtraction?.(`${name}, ${extractor}`, done, total);
    const keys = await features.extract([...images], (image, reason) => skipped.set(image, reason), {
      onProgress,
      signal,
    });
    for (; start < end; start++) {
      const example = examples.at(start);
      const key = keys.get(example.image);
      if (key !== undefined) yield { ...example, key };
    }
  }
}
