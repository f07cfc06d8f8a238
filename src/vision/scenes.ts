import {
  type Colour,
  COLOURS,
  draw,
  RADII,
  SEEN_COLOURS,
  SEEN_SHAPES,
  type Shape,
  SHAPES,
  SIDE,
} from '../corpus/scenes/drawing';
import type { Label } from '../corpus/types';
import { type Blob, findBlobs, OUTLINE_GRID } from './blobs';
import { decodePhoto } from './decode';
import type { Extractor, Features, Labeller } from './extractor';

const REGIONS = 4;
const THRESHOLD = 0.5;
const THIRDS = [1 / 6, 3 / 6, 5 / 6];
const ATTRIBUTES = SEEN_COLOURS.length + Object.keys(RADII).length + 2 * THIRDS.length;
const GIVES = {
  'scenes-global': [1, SEEN_SHAPES.length * ATTRIBUTES],
  'scenes-regions': [REGIONS, OUTLINE_GRID ** 2 + 3 + SEEN_SHAPES.length + ATTRIBUTES],
  'scenes-detector': [REGIONS, SEEN_SHAPES.length + 4 + 3],
} as const;

/**
 * Stands in for G, R_GR and R_FRCNN on the drawn scenes, from the pixels alone. Like a pretrained network, it has bins
 * only for what the training pictures hold, and spreads an unseen shape or colour over the nearest ones.
 */
export const scenesExtractor: Extractor = {
  name: 'scenes',
  version: 1,
  gives: GIVES,
  open: async () => ({
    async prepare(photo) {
      const { data } = await decodePhoto(photo, { width: SIDE, height: SIDE });
      return () => featuresOf(findBlobs(data).slice(0, REGIONS));
    },
    dispose() {},
  }),
};

function featuresOf(blobs: Blob[]): Features {
  const [global, regions, detector] = Object.values(GIVES).map(([rows, width]) => new Float32Array(rows * width));
  blobs.forEach((blob, region) => {
    const classScores = SEEN_SHAPES.map((shape) => likenessToShape(blob.outline, shape));
    const shapeBins = normalise(classScores);
    const attributes = attributesOf(blob);
    // G is a histogram of shapes by attributes, so it keeps which colour, size and place go with which shape.
    shapeBins.forEach((weight, bin) =>
      attributes.forEach((value, at) => (global[bin * ATTRIBUTES + at] += weight * value)),
    );
    const box = [blob.left, blob.top, blob.right, blob.bottom].map((edge) => 2 * edge - 1);
    const colour = blob.colour.map((channel) => channel / 127.5 - 1);
    regions.set([...blob.outline, ...colour, ...shapeBins, ...attributes], region * GIVES['scenes-regions'][1]);
    detector.set([...classScores, ...box, ...colour], region * GIVES['scenes-detector'][1]);
  });
  return { 'scenes-global': global, 'scenes-regions': regions, 'scenes-detector': detector };
}

/** Soft bins of colour, size, row and column: [ATTRIBUTES]. */
function attributesOf(blob: Blob): number[] {
  const { left, top, right, bottom } = blob;
  return [
    SEEN_COLOURS.map((colour) => likenessToColour(blob.colour, colour)),
    Object.values(RADII).map((radius) => likeness([Math.max(right - left, bottom - top)], [(2 * radius) / SIDE], 0.03)),
    THIRDS.map((centre) => likeness([(top + bottom) / 2], [centre], 0.08)),
    THIRDS.map((centre) => likeness([(left + right) / 2], [centre], 0.08)),
  ].flatMap(normalise);
}

/** The outlines of each shape drawn alone, at each size. */
const specimens = new Map<Shape, number[][]>();

function likenessToShape(outline: number[], shape: Shape): number {
  let outlines = specimens.get(shape);
  if (!outlines) {
    const specimen = { shape, colour: 'red', row: 1, column: 1, x: SIDE / 2, y: SIDE / 2 } as const;
    outlines = (['small', 'large'] as const).map((size) => findBlobs(draw([{ ...specimen, size }]))[0].outline);
    specimens.set(shape, outlines);
  }
  return Math.max(...outlines.map((specimen) => likeness(outline, specimen, 0.8)));
}

function likenessToColour(rgb: number[], colour: Colour): number {
  return likeness(rgb, COLOURS[colour], 50);
}

/** 1 for equal points, and a quarter at the distance `scale`. It never reaches 0, so it can always be normalised. */
function likeness(point: readonly number[], other: readonly number[], scale: number): number {
  const squaredDistance = point.reduce((sum, value, axis) => sum + (value - other[axis]) ** 2, 0);
  return 1 / (1 + (squaredDistance / scale ** 2) ** 2) ** 2;
}

function normalise(weights: number[]): number[] {
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

/** Names the shapes of the training pictures, from the class scores in `scenes-detector`. */
export const scenesDetector: Labeller = {
  name: 'scenes-detector',
  needs: ['scenes-detector'],
  threshold: THRESHOLD,
  labels: (features) =>
    ranked(
      rowsOf(features, 'scenes-detector').flatMap((scores) =>
        SEEN_SHAPES.map((label, bin) => ({ label, confidence: scores[bin], kind: 'object' })),
      ),
    ),
};

/** Knows more than the detector, as the paper's labeller does: every shape, and every colour as a concept. */
export const scenesLabeller: Labeller = {
  name: 'scenes-labeller',
  needs: ['scenes-regions'],
  threshold: THRESHOLD,
  labels: (features) =>
    ranked(
      rowsOf(features, 'scenes-regions').flatMap((row) => {
        const outline = row.slice(0, OUTLINE_GRID ** 2);
        const rgb = row.slice(outline.length, outline.length + 3).map((channel) => 127.5 * (channel + 1));
        return [
          ...(Object.keys(SHAPES) as Shape[]).map((label): Label => ({
            label,
            confidence: likenessToShape(outline, label),
            kind: 'object',
          })),
          ...(Object.keys(COLOURS) as Colour[]).map((label): Label => ({
            label,
            confidence: likenessToColour(rgb, label),
            kind: 'concept',
          })),
        ];
      }),
    ),
};

/** The regions that hold a blob. The rest are all zeros. */
function rowsOf(features: Features, name: keyof typeof GIVES): number[][] {
  const [rows, width] = GIVES[name];
  return Array.from({ length: rows }, (_, row) => [...features[name].subarray(row * width, (row + 1) * width)]).filter(
    (row) => row.some((value) => value !== 0),
  );
}

function ranked(labels: Label[]): Label[] {
  return labels
    .filter(({ confidence }) => confidence >= THRESHOLD)
    .sort((a, b) => b.confidence - a.confidence)
    .filter(({ label }, rank, sorted) => sorted.findIndex((other) => other.label === label) === rank);
}
