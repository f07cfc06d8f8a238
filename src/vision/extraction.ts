/** Photos → features: into the stores for a corpus, or in memory for one photo. */
import { UserError } from '../io/errors';
import type { FeatureStore } from '../io/feature-store';
import { fingerprint } from '../io/fingerprint';
import { sizeOf } from '../io/safetensors';
import type { Extractor, Features, OpenExtractor } from './extractor';
import { extractorOf, openStore } from './registry';

/** Half of these are decoded before the network runs, so that it can take them as a batch, and half while it runs. */
const PHOTOS_AHEAD = 8;

/** The extractors behind `features`, each after those that it needs. */
export function passesFor(features: readonly string[]): Extractor[] {
  return [
    ...new Set(features.map(extractorOf).flatMap((extractor) => [...passesFor(extractor.needs ?? []), extractor])),
  ];
}

export function readFeatures(stores: Record<string, FeatureStore>, names: readonly string[], key: string): Features {
  return Object.fromEntries(
    names.map((name) => {
      const values = new Float32Array(sizeOf(stores[name].shape));
      stores[name].read(key, values);
      return [name, values];
    }),
  );
}

export interface Photos {
  images: Iterable<string>;
  photo(image: string): Promise<Buffer>;
}

export interface ExtractionOptions {
  /** The folder of the stores; by default in the cache. */
  root?: string;
  onProgress?(done: number, total: number, extractor: string): void;
  signal?: AbortSignal;
}

export interface Extraction {
  /** Each usable photo's key in the stores, by image id. */
  keys: Map<string, string>;
  /** The stores of the features asked for, and of those that they were computed from. */
  stores: Record<string, FeatureStore>;
  /** How many times an extractor ran on a photo; what the stores already held is not counted. */
  computed: number;
  skipped: { image: string; reason: string }[];
}

/** Adds to the stores whatever they lack, or hold damaged. A missing or unreadable photo is skipped and listed. */
export async function extractFeatures(
  photos: Photos,
  features: readonly string[],
  options: ExtractionOptions = {},
): Promise<Extraction> {
  const passes = passesFor(features);
  const names = [...new Set([...features, ...passes.flatMap(({ needs = [] }) => needs)])];
  const stores = Object.fromEntries(names.map((name) => [name, openStore(name, options.root)]));
  const result: Extraction = { keys: new Map(), stores, computed: 0, skipped: [] };
  const skip = (image: string, error: unknown): undefined => {
    if (!(error instanceof UserError)) throw error;
    result.keys.delete(image);
    result.skipped.push({ image, reason: error.message });
  };

  for (const image of photos.images)
    await photos.photo(image).then(
      (bytes) => result.keys.set(image, fingerprint(bytes)),
      (error) => skip(image, error),
    );

  for (const store of Object.values(stores)) store.verify(result.keys.values());
  for (const extractor of passes) {
    const given = names.filter((name) => name in extractor.gives);
    const lacking = (key: string): string[] => given.filter((name) => !stores[name].has(key));
    const todo = [...result.keys].filter(([, key]) => lacking(key).length > 0);
    if (todo.length === 0) continue;
    const network = await extractor.open();
    const prepare = async ([image, key]: [string, string]): Promise<(() => Features) | undefined> => {
      const needed = readFeatures(stores, extractor.needs ?? [], key);
      return photos
        .photo(image)
        .then((bytes) => network.prepare(bytes, needed))
        .catch((error) => skip(image, error));
    };
    try {
      const ahead = todo.slice(0, PHOTOS_AHEAD).map(prepare);
      for (const [index, [, key]] of todo.entries()) {
        await Promise.all(ahead.slice(0, PHOTOS_AHEAD / 2));
        const run = await ahead.shift();
        options.signal?.throwIfAborted();
        if (index + PHOTOS_AHEAD < todo.length) ahead.push(prepare(todo[index + PHOTOS_AHEAD]));
        if (run) {
          const values = run();
          for (const name of lacking(key)) await stores[name].add(key, values[name]);
          result.computed++;
        }
        options.onProgress?.(index + 1, todo.length, extractor.name);
      }
    } finally {
      network.dispose();
      for (const name of given) await stores[name].flush();
    }
  }
  return result;
}

export interface PhotoReader {
  /** `known` with the features `names` added, and those that they are computed from. */
  features(photo: Buffer, names: readonly string[], known?: Features): Promise<Features>;
  dispose(): void;
}

/** For photos that come one at a time and are not stored. The networks behind `first` load now, others when needed. */
export async function openPhotoReader(first: readonly string[]): Promise<PhotoReader> {
  const networks = new Map<Extractor, OpenExtractor>();
  const networkOf = async (extractor: Extractor): Promise<OpenExtractor> => {
    const network = networks.get(extractor) ?? (await extractor.open());
    networks.set(extractor, network);
    return network;
  };
  for (const extractor of passesFor(first)) await networkOf(extractor);
  return {
    async features(photo, names, known = {}) {
      const values = { ...known };
      for (const extractor of passesFor(names))
        if (!Object.keys(extractor.gives).every((name) => name in values))
          Object.assign(values, (await (await networkOf(extractor)).prepare(photo, values))());
      return values;
    },
    dispose: () => networks.forEach((network) => network.dispose()),
  };
}
