/**
 * Labels COCO's validation photos with both labellers, writes results/photos/test-labels.json, and measures the
 * detector against COCO's class boxes: `node dist/tools/test-labels.js COCO_FOLDER`.
 */
import { join } from 'node:path';
import { progressReporter } from '../apps/cli/progress';
import { reportSkipped } from '../apps/cli/skipped';
import { tertileGuides } from '../src/corpus/guides';
import { openCorpus } from '../src/corpus/open';
import type { Label } from '../src/corpus/types';
import { writeAtomically } from '../src/io/atomic';
import { UserError } from '../src/io/errors';
import { packagePath } from '../src/io/paths';
import { seeded } from '../src/io/random';
import { withObjects } from '../src/metrics/photo-files';
import { extractFeatures, readFeatures } from '../src/vision/extraction';
import { labellerNamed } from '../src/vision/labels';
import { identityOf } from '../src/vision/registry';
import { runScript } from './script';

interface Labelled {
  image: string;
  detector: Label[];
  labeller: Label[];
}

const [DETECTOR, LABELLER] = ['detr', 'siglip'].map(labellerNamed);

async function labelPhotos(captions: string): Promise<Labelled[]> {
  const corpus = await openCorpus(captions, { splits: 'undrawn' });
  const images = new Set<string>();
  for await (const { image } of corpus.examples()) images.add(image);
  const needs = [...DETECTOR.needs, ...LABELLER.needs];
  const extraction = await extractFeatures({ images, photo: corpus.photo }, needs, { onProgress: progressReporter() });
  reportSkipped(extraction);
  return [...extraction.keys].sort().map(([image, key]) => {
    const features = readFeatures(extraction.stores, needs, key);
    return { image, detector: DETECTOR.labels(features), labeller: LABELLER.labels(features) };
  });
}

/** Each class counts once a photo, however many boxes it has. */
async function describeDetector(photos: Labelled[], instances: string): Promise<string> {
  const truths = await withObjects(
    photos.map(({ image }) => ({ id: image, caption: '', references: [] })),
    instances,
  );
  const found = photos.flatMap(({ detector }, photo) =>
    detector.map(({ label }) => truths[photo].objects?.includes(label)),
  );
  const [right, present] = [found.filter(Boolean).length, truths.flatMap(({ objects = [] }) => objects).length];
  const [precision, recall] = [found.length, present].map((all) => `${(right / all).toFixed(3)} (${right} of ${all})`);
  return `detector: precision ${precision}, recall ${recall}`;
}

function describeLabeller(photos: Labelled[]): string {
  const random = seeded('test-labels');
  const drawn = photos.map(({ labeller }) => {
    const guides = tertileGuides(labeller, LABELLER.threshold, random);
    return labeller.filter(({ label }) => guides.includes(label));
  });
  const guides = drawn.flat();
  const shares = ['object', 'concept', 'action'].map(
    (kind) => `${kind}s ${((100 * guides.filter((each) => each.kind === kind).length) / guides.length).toFixed(1)}%`,
  );
  const [distinct, full] = [
    new Set(guides.map(({ label }) => label)).size,
    drawn.filter((own) => own.length === 3).length,
  ];
  return `labeller: ${guides.length} guides, ${distinct} distinct, three for ${full} photos; ${shares.join(', ')}`;
}

/** JSON with a line for each photo. */
function format(photos: Labelled[]): string {
  const [detector, labeller] = [DETECTOR, LABELLER].map(({ needs, threshold }) => ({
    extractor: identityOf(needs[0]).extractor,
    threshold,
  }));
  const about = 'Model-labelled. The photos are from COCO val2014 (Lin et al. 2014).';
  const rounded = (key: string, value: number): number => (key === 'confidence' ? Number(value.toPrecision(4)) : value);
  const head = JSON.stringify({ version: 1, about, detector, labeller }).slice(0, -1);
  return `${head},"photos":[\n${photos.map((photo) => JSON.stringify(photo, rounded)).join(',\n')}\n]}\n`;
}

runScript(async () => {
  if (process.argv.length !== 3) throw new UserError('Usage: node dist/tools/test-labels.js COCO_FOLDER');
  const annotations = join(process.argv[2], 'annotations');
  const photos = await labelPhotos(join(annotations, 'captions_val2014.json'));
  await writeAtomically(packagePath('results', 'photos', 'test-labels.json'), format(photos));
  console.log(`${photos.length} photos`);
  console.log(await describeDetector(photos, join(annotations, 'instances_val2014.json')));
  console.log(describeLabeller(photos));
});
