/** Whether a guide is in a photo. A captioner describes its guide, there or not, so SigLIP is asked instead. */
import { normalizeGuide } from '../corpus/guides';
import { PROMPT, readEmbeddedLabels, SHIPPED_LABELS } from '../vision/label-list';
import { matchProbability } from '../vision/siglip';
import { openTextEncoder, type TextEncoder } from '../vision/siglip-text';

/** Below this probability, the user is warned. */
export const UNLIKELY = 0.001;

export interface GuideCheck {
  /** For each guide, the probability that it is in the photo that has this SigLIP embedding. */
  present(photo: Float32Array, guides: readonly string[]): Promise<(number | null)[]>;
  dispose(): void;
}

/** SigLIP's text half is loaded only for a guide that is not among the labeller's 2,000 words. */
export function openGuideCheck(): GuideCheck {
  let texts: Map<string, Float32Array> | undefined;
  let encoder: TextEncoder | undefined;
  return {
    async present(photo, typed) {
      const known = (texts ??= new Map(
        readEmbeddedLabels(SHIPPED_LABELS).map(({ label, embedding }) => [label, embedding]),
      ));
      // SigLIP drops punctuation, and the bare prompt would match every photo.
      const guides = typed.map((guide) => (/[\p{L}\p{N}\p{So}]/u.test(guide) ? normalizeGuide(guide) : ''));
      const unknown = guides.filter((guide) => guide && !known.has(guide));
      if (unknown.length > 0) {
        encoder ??= await openTextEncoder();
        const embeddings = await encoder.embed(unknown.map((guide) => `${PROMPT} ${guide}`));
        unknown.forEach((guide, place) => known.set(guide, embeddings[place]));
      }
      return guides.map((guide) => (guide ? matchProbability(photo, known.get(guide) as Float32Array) : null));
    },
    dispose: () => encoder?.dispose(),
  };
}
