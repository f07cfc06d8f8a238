/** Image match: how well a caption fits its photo, with no reference (as CLIPScore, Hessel et al. 2021). */
import { UserError } from '../io/errors';
import { extractFeatures, readFeatures, type ExtractionOptions, type Photos } from './extraction';
import { photoFiles } from './photo-files';
import { cosine } from './siglip';
import { embedTexts } from './siglip-text';

/**
 * The cosine of SigLIP's embeddings of each photo, given by its path, and its caption. Each distinct photo and text is
 * embedded once, and photos' embeddings stay in the feature store.
 */
export async function imageMatch(
  pairs: readonly { photo: string; caption: string }[],
  options: ExtractionOptions & { photo?: Photos['photo'] } = {},
): Promise<number[]> {
  const files = photoFiles(pairs.map(({ photo }) => photo));
  const photos = { ...files, photo: options.photo ?? files.photo };
  const { keys, stores, skipped } = await extractFeatures(photos, ['siglip'], options);
  if (skipped.length > 0) {
    const listed = skipped.slice(0, 5).map(({ image, reason }) => `\n  ${image}: ${reason}`);
    throw new UserError(`Image match needs every photo, and ${skipped.length} cannot be read:${listed.join('')}`);
  }
  const texts = await embedTexts(
    pairs.map(({ caption }) => caption),
    (done, total) => {
      options.signal?.throwIfAborted();
      options.onProgress?.(done, total, 'captions');
    },
  );
  return pairs.map(({ photo }, pair) =>
    cosine(readFeatures(stores, ['siglip'], keys.get(photo) as string).siglip, texts[pair]),
  );
}
