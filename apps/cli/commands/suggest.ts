import { type Command, InvalidArgumentError } from 'commander';
import type { Label } from '../../../src/corpus/types';
import { extractFeatures, readFeatures } from '../../../src/vision/extraction';
import { embedLabels, readLabelList } from '../../../src/vision/label-list';
import { detrLabeller, siglipLabeller } from '../../../src/vision/labellers';
import { photoFiles } from '../../../src/vision/photo-files';
import { printResult } from '../output';
import { progressReporter } from '../progress';
import { reportSkipped } from '../skipped';

interface Flags {
  labels?: string;
  encoding?: string;
  detectorThreshold: number;
  labellerThreshold: number;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description("suggest guides for photos: DETR's classes, and the labels that SigLIP matches best")
    .argument('<photos...>', 'JPEG, PNG, WebP, GIF, TIFF or AVIF files')
    .option('--labels <file>', 'your own labels: a table with a "label" column, or a .txt file with one on each line')
    .option('--encoding <name>', 'the encoding of that file, if it is not Unicode, such as windows-1252')
    .option('--detector-threshold <confidence>', 'the least confidence of a class', share, detrLabeller().threshold)
    .option('--labeller-threshold <confidence>', 'the least confidence of a label', share, siglipLabeller().threshold)
    .action(run);
}

function share(text: string): number {
  if (!(text.trim() && Number(text) >= 0 && Number(text) <= 1))
    throw new InvalidArgumentError('Give a number from 0 to 1.');
  return Number(text);
}

async function run(paths: string[], flags: Flags): Promise<void> {
  const onProgress = progressReporter();
  const listed = flags.labels === undefined ? undefined : await readLabelList(flags.labels, flags.encoding);
  const list = listed && (await embedLabels(listed, (done, total) => onProgress(done, total, 'labels')));
  const [detector, labeller] = [detrLabeller(flags.detectorThreshold), siglipLabeller(list, flags.labellerThreshold)];
  const needs = [...detector.needs, ...labeller.needs];
  const extraction = await extractFeatures(photoFiles(paths), needs, { onProgress });
  reportSkipped(extraction);

  const results = paths.flatMap((image) => {
    const key = extraction.keys.get(image);
    if (key === undefined) return [];
    const features = readFeatures(extraction.stores, needs, key);
    return { image, detector: detector.labels(features).map(shown), labeller: labeller.labels(features).map(shown) };
  });
  printResult(results, flags.json, () =>
    results
      .map((each) => `${each.image}\n  detector: ${describe(each.detector)}\n  labeller: ${describe(each.labeller)}`)
      .join('\n'),
  );
}

/** Features are stored in half precision, so further digits would be noise. */
function shown({ label, confidence }: Label): Label {
  return { label, confidence: Number(confidence.toPrecision(3)) };
}

function describe(labels: Label[]): string {
  return labels.map(({ label, confidence }) => `${label} (${confidence})`).join(', ') || 'nothing above the threshold';
}
