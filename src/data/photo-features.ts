/** Where a corpus's image inputs and labels come from: the feature stores, or the user's own files. */
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import type { ImageInput, Photos } from '../core';
import type { Corpus, Label } from '../corpus/types';
import { cachedJson } from '../io/checked-json';
import { UserError } from '../io/errors';
import { type FeatureFile, idsBeside, openFeatureFile } from '../io/feature-files';
import type { FeatureStore } from '../io/feature-store';
import { fingerprint } from '../io/fingerprint';
import { type Extraction, extractFeatures, type ExtractionOptions, readFeatures } from '../vision/extraction';
import type { Labeller } from '../vision/extractor';
import { imageMatch } from '../vision/match';
import { extractorOf, featureNames, identityOf } from '../vision/registry';
import { KeyIndex } from './key-index';

/** The name of a feature, or a file that holds it. */
export interface FeatureSource {
  name?: string;
  file?: string;
  ids?: string;
}

/** Gives what `work` finds, or what it found earlier under this key, perhaps on another machine. */
export type Remember = <Value>(key: unknown[], work: () => Promise<Value>) => Promise<Value>;

type Skip = (image: string, reason: string) => void;

export interface PhotoFeatures extends Required<Photos> {
  /** Extracts what the stores lack, and names each photo that lacks a feature. */
  extract(images: string[], skip: Skip, options: ExtractionOptions): Promise<void>;
  /**
   * As `extract`, but a network runs only to learn what is not remembered: which photos it cannot use, and their labels.
   * The function that this gives extracts a feature, which must be done before it is read.
   */
  examine(
    images: string[],
    skip: Skip,
    options: ExtractionOptions,
    remember: Remember,
  ): Promise<(feature: string) => Promise<unknown>>;
  has(image: string, input: ImageInput): boolean;
  /** What decides the input's values, beside the photos' keys: its extractor, or the content of the user's files. */
  stampOf(input: ImageInput): Promise<unknown>;
  isStored(input: ImageInput): boolean;
  /** Undefined for a labeller that was not asked for. */
  labels(labeller: Labeller, image: string): Label[] | undefined;
}

/** A file may hold many gigabytes, so it is hashed again only after the system has seen it change. */
function contentHash(path: string): Promise<string> {
  const { ino, size, ctimeMs } = statSync(path);
  return cachedJson('hashes', [path, ino, size, ctimeMs], async () => {
    const hash = createHash('sha256');
    for await (const bytes of createReadStream(path)) hash.update(bytes as Buffer);
    return hash.digest('hex');
  });
}

export async function openPhotoFeatures(
  corpus: Corpus,
  sources: Record<string, FeatureSource>,
  labellers: Labeller[] = [],
): Promise<PhotoFeatures> {
  const [inputs, keys] = [[] as ImageInput[], new KeyIndex()];
  const files = new Map<string, { table: FeatureFile; paths: string[] }>();
  for (const [name, { name: feature = `${name} from a file`, file, ids }] of Object.entries(sources)) {
    const table = file && (await openFeatureFile(file, { ids }));
    if (table) files.set(feature, { table, paths: [file, ids ?? idsBeside(file)].filter(existsSync) });
    inputs.push({ name, ...(table ? { feature, extractor: 'the user', shape: table.shape } : identityOf(feature)) });
  }
  const isStored = ({ feature }: ImageInput): boolean => !files.has(feature);
  const stored = [...inputs.filter(isStored).map(({ feature }) => feature), ...labellers.flatMap(({ needs }) => needs)];
  const stores: Record<string, FeatureStore> = {};
  let onProgress: ExtractionOptions['onProgress'];
  const remembered = new Map(labellers.map((labeller) => [labeller, new Map<string, Label[]>()]));
  const labelsOf = (labeller: Labeller, key: string): Label[] =>
    labeller.labels(readFeatures(stores, labeller.needs, key));

  async function run(images: string[], features: string[], options: ExtractionOptions): Promise<Extraction> {
    const extraction = await extractFeatures({ images, photo: corpus.photo }, features, options);
    Object.assign(stores, extraction.stores);
    return extraction;
  }

  /** With no `features`, the photos are only hashed. */
  async function find(
    images: string[],
    features: string[],
    skip: Skip,
    options: ExtractionOptions,
  ): Promise<Map<string, string>> {
    for (const { table, paths } of files.values())
      for (const image of images) if (!table.has(image)) skip(image, `it is not in ${basename(paths[0])}`);
    ({ onProgress } = options);
    const { keys, skipped } = await run(stored.length > 0 ? images : [], features, options);
    for (const { image, reason } of skipped) skip(image, reason);
    return keys;
  }

  return {
    inputs,
    isStored,
    async extract(images, skip, options) {
      for (const [image, key] of await find(images, stored, skip, options)) keys.set(image, key);
    },
    async examine(images, skip, options, remember) {
      const [found, passes] = [await find(images, [], skip, options), new Map<unknown, Promise<Extraction>>()];
      const [present, photos] = [[...found.keys()], fingerprint([...found])];
      const extract = (feature: string): Promise<Extraction> => {
        const extractor = extractorOf(feature);
        const together = stored.filter((each) => extractorOf(each) === extractor);
        if (!passes.has(extractor)) passes.set(extractor, run(present, together, options));
        return passes.get(extractor) as Promise<Extraction>;
      };
      for (const feature of stored) {
        const unusable = async (): Promise<Extraction['skipped']> => (await extract(feature)).skipped;
        for (const { image, reason } of await remember(['unusable', identityOf(feature).extractor, photos], unusable)) {
          found.delete(image);
          skip(image, reason);
        }
      }
      for (const labeller of labellers.filter(({ needs }) => needs.length > 0)) {
        const { name, threshold, needs } = labeller;
        const all = await remember(
          ['labels', name, threshold, needs.map(identityOf), fingerprint([...found])],
          async () => {
            for (const feature of needs) await extract(feature);
            return Array.from(found.values(), (key) => labelsOf(labeller, key));
          },
        );
        [...found.keys()].forEach((image, at) => remembered.get(labeller)?.set(image, all[at]));
      }
      for (const [image, key] of found) keys.set(image, key);
      return extract;
    },
    further: {
      offers: ({ feature, extractor }) =>
        featureNames().includes(feature) && identityOf(feature).extractor === extractor,
      async extract(wanted, images, signal) {
        const names = wanted.map(({ feature }) => feature);
        const extraction = await run(images, names, { onProgress, signal });
        for (const [image, key] of extraction.keys) keys.set(image, key);
        const [unread] = extraction.skipped;
        if (unread) throw new UserError(`${corpus.name}, ${unread.image}: ${unread.reason}`);
      },
    },
    keyOf: (image) => keys.get(image),
    has: (image, { feature }) => files.get(feature)?.table.has(image) ?? keys.get(image) !== undefined,
    read(image, feature, into) {
      if (files.has(feature)) return files.get(feature)?.table.read(image, into);
      const key = keys.get(image);
      if (!stored.includes(feature) && !(key && stores[feature]?.has(key)))
        throw new UserError(`"${image}" has no "${feature}" yet. Name that among the \`features\` of its dataset.`);
      if (!key)
        throw new UserError(`${corpus.name} has no usable photo "${image}". Other photos need a dataset of their own.`);
      stores[feature].read(key, into);
    },
    stampOf: async (input) => [input, await Promise.all(files.get(input.feature)?.paths.map(contentHash) ?? [])],
    labels(labeller, image) {
      if (!labellers.includes(labeller)) return undefined;
      const key = keys.get(image);
      if (!key && labeller.needs.length > 0) return [];
      return remembered.get(labeller)?.get(image) ?? labelsOf(labeller, key ?? '');
    },
    match: (pairs) => imageMatch(pairs, { photo: corpus.photo }),
  };
}
