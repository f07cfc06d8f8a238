/** The two sources of test guides in the paper's section 4.2, and what stands in for each. */
import { readFileSync } from 'node:fs';
import type { Label } from '../corpus/types';
import { packagePath } from '../io/paths';
import { readEmbeddedLabels, SHIPPED_LABELS, type EmbeddedLabel } from './label-list';
import type { Labeller } from './labels';
import { matchProbability } from './siglip';

const DETECTOR_THRESHOLD = 0.7;
const LABELLER_THRESHOLD = 0.001;
const MAX_LABELS = 10;

/** COCO's class names by category id. An id that COCO does not use has an empty name. */
export function detrClasses(): string[] {
  return readFileSync(packagePath('data', 'labels', 'detr-classes.txt'), 'utf8')
    .trimEnd()
    .split(/\r?\n/);
}

function ranked(labels: Label[], threshold: number): Label[] {
  return labels.filter(({ confidence }) => confidence >= threshold).sort((a, b) => b.confidence - a.confidence);
}

/** For the paper's Faster R-CNN objects: each class that DETR finds, with the confidence of its best box. */
export function detrLabeller(threshold: number = DETECTOR_THRESHOLD): Labeller {
  let names: string[] | undefined;
  return {
    name: 'detr',
    needs: ['detr-classes'],
    threshold,
    labels: ({ 'detr-classes': confidences }) =>
      ranked(
        (names ??= detrClasses()).flatMap((label, id) =>
          label ? [{ label, confidence: confidences[id], kind: 'object' as const }] : [],
        ),
        threshold,
      ),
  };
}

/** For Google Cloud's labels: those of a list, by default the shipped one, that SigLIP matches best with the photo. */
export function siglipLabeller(list?: EmbeddedLabel[], threshold: number = LABELLER_THRESHOLD): Labeller {
  return {
    name: 'siglip',
    needs: ['siglip'],
    threshold,
    labels({ siglip: photo }) {
      list ??= readEmbeddedLabels(SHIPPED_LABELS);
      const labels = list.map(({ embedding, ...label }) => ({
        ...label,
        confidence: matchProbability(photo, embedding),
      }));
      return ranked(labels, threshold).slice(0, MAX_LABELS);
    },
  };
}
