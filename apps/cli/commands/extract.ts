import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { openCorpus } from '../../../src/corpus/open';
import { describeFindings } from '../../../src/corpus/report';
import { scenes } from '../../../src/corpus/scenes';
import { type Corpus, type CorpusOptions, type Split, SPLITS } from '../../../src/corpus/types';
import { UserError } from '../../../src/io/errors';
import { type Extraction, extractFeatures, type Photos } from '../../../src/vision/extraction';
import { extractorOf, featureNames } from '../../../src/vision/registry';
import { scenesExtractor } from '../../../src/vision/scenes';
import { columnsOption, partIn } from '../arguments';
import { columns, note, printResult } from '../output';
import { progressReporter } from '../progress';
import { reportSkipped } from '../skipped';

interface Flags extends Pick<CorpusOptions, 'photos' | 'encoding' | 'columns'> {
  features?: string[];
  split?: Split;
  part?: [number, number];
  json?: boolean;
}

const DEFAULT_FEATURES = ['siglip', 'siglip-grid'];
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export function define(command: Command): void {
  command
    .description("compute the features of a corpus's photos into the cache; what is there already is kept")
    .argument('<corpus>', 'a file or folder in any known format, or "scenes"')
    .option('--features <names>', `any of ${featureNames().join(', ')} (default: ${DEFAULT_FEATURES})`, namesIn)
    .option('--photos <folder>', 'the photos, if they are not beside the captions')
    .addOption(new Option('--split <name>', 'only the photos of this split').choices(SPLITS))
    .option('--part <k/n>', 'only the k-th of n parts, so that n processes can share the work', partIn)
    .option('--encoding <name>', 'the encoding of text that is not Unicode, such as windows-1252')
    .addOption(columnsOption())
    .action(run);
}

function namesIn(text: string, earlier: string[] = []): string[] {
  const names = [...earlier, ...text.split(',').map((name) => name.trim())];
  names.forEach(extractorOf);
  return names;
}

async function photosOf(corpus: Corpus, { split, part: [part, parts] = [1, 1] }: Flags): Promise<Photos> {
  const images = new Set<string>();
  for await (const example of corpus.examples()) if (!split || example.split === split) images.add(example.image);
  describeFindings(corpus.report()).forEach(note);
  if (images.size === 0) throw new UserError(`${corpus.name} has no photos${split ? ` in its ${split} split` : ''}.`);
  return {
    images: [...images].filter((_, index) => index % parts === part - 1),
    photo: (image) => corpus.photo(image),
  };
}

/** Ctrl-C, or a scheduler's signal, lets the stores write what they hold before the process ends. */
async function extractUntilStopped(photos: Photos, features: string[]): Promise<Extraction> {
  const stopping = new AbortController();
  const stop = (): void =>
    stopping.abort(new UserError('Stopped. What was computed is kept: run this again to go on.'));
  for (const signal of STOP_SIGNALS) process.once(signal, stop);
  try {
    return await extractFeatures(photos, features, { onProgress: progressReporter(), signal: stopping.signal });
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}

async function run(path: string, flags: Flags): Promise<void> {
  const isScenes = path === 'scenes' && !existsSync(path);
  const options = {
    columns: flags.columns,
    photos: flags.photos,
    encoding: flags.encoding,
    splits: flags.split ? 'own' : 'undrawn',
  } as const;
  const corpus = isScenes ? scenes('sentences') : await openCorpus(path, options);
  const features = flags.features ?? (isScenes ? Object.keys(scenesExtractor.gives) : DEFAULT_FEATURES);
  const extraction = await extractUntilStopped(await photosOf(corpus, flags), features);
  reportSkipped(extraction);

  const { keys, computed, skipped } = extraction;
  const stores = Object.entries(extraction.stores).map(([feature, { shape, folder }]) => ({ feature, shape, folder }));
  printResult({ photos: keys.size, computed, skipped, stores }, flags.json, () => {
    const rows = stores.map(({ feature, shape, folder }) => [`  ${feature}`, shape.join(' × '), folder]);
    return `${keys.size} photos have their features${computed === 0 ? ' already' : ''}:\n${columns(rows)}`;
  });
}
