/** The two sources of test guides in the paper's section 4.2, and what stands in for each. */
import { readFileSync } from 'node:fs';
import type { Label } from '../corpus/types';
import { packagePath } from '../io/paths';
import { readEmbeddedLabels, SHIPPED_LABELS, SHIPPED_THINGS, type EmbeddedLabel } from './label-list';
import type { Labeller } from './extractor';
import { cosine, matchProbability } from './siglip';

const DETECTOR_THRESHOLD = 0.7;
const LABELLER_THRESHOLD = 0.001;
const MAX_LABELS = 10;
const MAX_THINGS = 3;
/** Two things whose texts are this alike, such as coffee and tea, are rival names for one thing in the photo. */
const RIVALS_COSINE = 0.95;
/** A class of DETR's is believed if SigLIP has it among so many best things. */
const BELIEVED_RANK = 50;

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

/**
 * Both labellers under their own names, made strict: they give only things that one can point at, and few. The paper's
 * test wants guides that are merely related to the photo too; someone who is offered a guide does not.
 */
export function strictLabellers(): Labeller[] {
  const [list, detector] = [readEmbeddedLabels(SHIPPED_THINGS), detrLabeller()];
  const rankedThings = (photo: Float32Array): (EmbeddedLabel & Label)[] =>
    list
      .map((thing) => ({ ...thing, confidence: matchProbability(photo, thing.embedding) }))
      .sort((a, b) => b.confidence - a.confidence);
  const bestThings: Labeller['labels'] = ({ siglip }) =>
    rankedThings(siglip)
      .slice(0, MAX_THINGS)
      .filter(({ embedding }, rank, best) =>
        best.slice(0, rank).every((better) => cosine(better.embedding, embedding) < RIVALS_COSINE),
      )
      .map(({ label, confidence }) => ({ label, confidence, kind: 'object' }));
  const furtherClasses: Labeller['labels'] = (features) => {
    const believed = new Set(
      rankedThings(features.siglip)
        .slice(0, BELIEVED_RANK)
        .map(({ label }) => label),
    );
    for (const { label } of bestThings(features)) believed.delete(label);
    return detector.labels(features).filter(({ label }) => believed.has(label));
  };
  return [
    { name: 'siglip', needs: ['siglip'], threshold: 0, labels: bestThings },
    { ...detector, needs: [...detector.needs, 'siglip'], labels: furtherClasses },
  ];
}
