/** A corpus, a source of guides and some features → the splits that the core takes. */
import { existsSync } from 'node:fs';
import type { Examples } from '../core';
import { guideSourceNames } from '../corpus/guides';
import { openCorpus } from '../corpus/open';
import { scenes } from '../corpus/scenes';
import type { Corpus, CorpusOptions, Split } from '../corpus/types';
import { checkArgument, checkOptions, is, rule } from '../io/arguments';
import { corpusInMemory, type ListedExample } from './in-memory';
import type { FeatureSource } from './photo-features';
import { type LabelKind, NO_GUIDES, PreparedCorpus, type Sampling } from './prepared';
import type { DataReporter } from './reporter';
import { REFERENCES, type TestChoice, testSplit } from './test-items';

export interface DatasetOptions
  extends Sampling, DataReporter, Omit<CorpusOptions, 'seed'>, Pick<TestChoice, 'references'> {
  /** A guide source. By default the corpus's own guides, else `salient`. */
  guides?: string;
  /** By input, the name of a feature or `{ file, ids? }`. `{}` means text alone. */
  features?: Record<string, string | FeatureSource>;
  /** The share of the photos to use. `heldOutSample` sets another share for dev and test. */
  sample?: number;
  /** Gives each example these `labels` of its photo. */
  labels?: LabelKind[];
}

export interface Dataset extends Record<Split, Examples> {
  /** The file of an example's `image`. */
  photo(image: string): Promise<Buffer>;
}

export const FOR_PHOTOS = {
  features: { G: 'siglip', R_GR: 'siglip-grid' },
  labellers: { detector: 'detr', labeller: 'siglip' },
};
export const FOR_SCENES = {
  features: { G: 'scenes-global', R_GR: 'scenes-regions', R_FRCNN: 'scenes-detector' },
  labellers: { detector: 'scenes-detector', labeller: 'scenes-labeller' },
};

const SECONDS_BETWEEN_NOTES = 10;
const FEATURE = rule(
  'the name of a feature, or { file }',
  (value) => typeof ((value as FeatureSource)?.file ?? (value as FeatureSource)?.name ?? value) === 'string',
);

/** Tells of an extraction now and then, once it has taken a while. */
function extractionNotes(onNote: (message: string) => void): DataReporter['onExtraction'] {
  let last = performance.now();
  return (what, done, total) => {
    if (performance.now() - last < 1000 * SECONDS_BETWEEN_NOTES) return;
    last = performance.now();
    onNote(`${what}: ${done} of ${total} photos`);
  };
}

async function corpusOf(source: string | Corpus | readonly ListedExample[], options: CorpusOptions): Promise<Corpus> {
  if (Array.isArray(source)) return corpusInMemory(source);
  if (typeof source === 'string')
    return source === 'scenes' && !existsSync(source) ? scenes('sentences') : openCorpus(source, options);
  const expected = '"scenes", the path of a corpus, or a list of examples';
  checkArgument(
    'dataset',
    'the source',
    source,
    rule(expected, () => typeof (source as Corpus)?.examples === 'function'),
  );
  return source as Corpus;
}

/** Extracts the features that the cache lacks. Examples stay on disk, so a corpus may have millions. */
export async function dataset(
  source: string | Corpus | readonly ListedExample[],
  options: DatasetOptions = {},
): Promise<Dataset> {
  checkOptions('dataset', options, {
    ...{
      guides: is.oneOf([...guideSourceNames(), NO_GUIDES]),
      features: is.object,
      references: is.oneOf([...REFERENCES]),
    },
    ...{ sample: is.share, heldOutSample: is.share, labels: is.listOf(is.oneOf(['detector', 'labeller'])) },
    ...{ photos: is.string, encoding: is.string, splits: is.string, columns: is.object },
    ...{ onNote: is.function, onExtraction: is.function, signal: is.object },
  });
  const { photos, encoding, splits, columns, references, labels = [], onNote = console.warn } = options;
  const corpus = await corpusOf(source, { photos, encoding, splits, columns });
  const defaults = corpus.format === 'scenes' ? FOR_SCENES : FOR_PHOTOS;
  const features = Object.entries(options.features ?? defaults.features).map(([input, feature]) => {
    checkArgument('dataset', `features.${input}`, feature, FEATURE);
    return [input, typeof feature === 'string' ? { name: feature } : feature];
  });
  const prepared = await PreparedCorpus.open(corpus, {
    ...options,
    ...{ name: corpus.name, labellers: defaults.labellers, guideSources: [undefined, ...labels], onNote },
    features: Object.fromEntries(features),
    heldOutSample: options.heldOutSample ?? options.sample,
    onExtraction: options.onExtraction ?? extractionNotes(onNote),
    keep: ({ split }) => split !== undefined,
  });
  const labelled = (split: Examples): Examples =>
    labels.length === 0
      ? split
      : split.map((example) => ({
          ...example,
          labels: Object.fromEntries(labels.map((kind) => [kind, prepared.labels(kind, example).labels])),
        }));
  return {
    train: labelled((await prepared.guided('train', prepared.guides)).examples),
    dev: labelled(await testSplit(prepared, { split: 'dev', references })),
    test: labelled(await testSplit(prepared, { split: 'test', references })),
    photo: (image) => corpus.photo(image),
  };
}
