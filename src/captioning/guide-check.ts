/**
 * Whether a guide is in a photo. A captioner describes its guide, there or not, so SigLIP is asked instead. Its cosine
 * alone misleads, since some words match every photo fairly well, and some photos every word.
 */
import { normalizeGuide } from '../corpus/guides';
import { packagePath } from '../io/paths';
import { openSafetensors, readTensor } from '../io/safetensors';
import { PROMPT, readEmbeddedLabels, SHIPPED_LABELS } from '../vision/label-list';
import { cosine } from '../vision/siglip';
import { openTextEncoder, type TextEncoder } from '../vision/siglip-text';

/** Below this probability, the user is warned. */
export const UNLIKELY = 0.4;

/** tools/guide-check.ts fits it. */
export const CALIBRATION = packagePath('data', 'labels', 'guide-check.safetensors');

export interface Calibration {
  /** The mean embeddings of the training photos, and of their guides. */
  meanPhoto: Float32Array;
  meanGuide: Float32Array;
  /** One for each signal. */
  weights: Float32Array;
}

export function readCalibration(): Calibration {
  const file = openSafetensors(CALIBRATION);
  const [meanPhoto, meanGuide, weights] = ['meanPhoto', 'meanGuide', 'weights'].map((name) => readTensor(file, name));
  return { meanPhoto: meanPhoto.values, meanGuide: meanGuide.values, weights: weights.values };
}

/** How well the guide matches this photo, how well it matches any photo, how well the photo matches any guide, and 1. */
export function signalsOf(photo: Float32Array, guide: Float32Array, means: Omit<Calibration, 'weights'>): number[] {
  return [cosine(photo, guide), cosine(means.meanPhoto, guide), cosine(photo, means.meanGuide), 1];
}

export function logistic(signals: readonly number[], weights: ArrayLike<number>): number {
  return 1 / (1 + Math.exp(-signals.reduce((sum, signal, place) => sum + signal * weights[place], 0)));
}

export interface GuideCheck {
  /** For each guide, the probability that it is in the photo that has this SigLIP embedding; null if it has no word. */
  present(photo: Float32Array, guides: readonly string[]): Promise<(number | null)[]>;
  dispose(): void;
}

/** SigLIP's text half is loaded only for a guide that is not on the labeller's list. */
export function openGuideCheck(): GuideCheck {
  let embeddings: Map<string, Float32Array> | undefined;
  let encoder: TextEncoder | undefined;

  async function embeddingOf(guide: string): Promise<Float32Array> {
    embeddings ??= new Map(readEmbeddedLabels(SHIPPED_LABELS).map(({ label, embedding }) => [label, embedding]));
    if (!embeddings.has(guide)) {
      encoder ??= await openTextEncoder();
      embeddings.set(guide, (await encoder.embed([`${PROMPT} ${guide}`]))[0]);
    }
    return embeddings.get(guide) as Float32Array;
  }

  return {
    async present(photo, guides) {
      const calibration = readCalibration();
      const probabilities: (number | null)[] = [];
      for (const guide of guides.map(normalizeGuide)) {
        // SigLIP drops punctuation, and the bare prompt would match every photo.
        const signals = /[\p{L}\p{N}\p{So}]/u.test(guide) && signalsOf(photo, await embeddingOf(guide), calibration);
        probabilities.push(signals ? logistic(signals, calibration.weights) : null);
      }
      return probabilities;
    },
    dispose: () => encoder?.dispose(),
  };
}
