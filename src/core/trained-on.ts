/** A model remembers the photos that it was trained on, so that a test on any of them does not pass unnoticed. */
import { hashId } from '../corpus/photo-set';
import type { Examples, Mix } from './examples';
import type { Model } from './model';

/** Two corpora may both have a "17.jpg" or an "IMG_0017.jpg", but a longer name is one photo's. */
const TELLING_NAME = /[^/\\]{10,}\.\w+$/;

/** A photo is known by its file's content, and by its name if that is all there is, or tells it from others. */
function hashesOf({ photos }: Examples, image: string): number[] {
  const key = photos.keyOf?.(image);
  const name = TELLING_NAME.exec(image)?.[0] ?? (key ? undefined : image);
  return [key, name].flatMap((id) => (id === undefined ? [] : hashId(id)));
}

export function rememberPhotos(model: Model, parts: Mix['parts']): void {
  const hashes = Array.from(model.trainedOn ?? []);
  for (const { examples } of parts) {
    let last: string | undefined;
    for (const { image } of examples) if (image !== last) hashes.push(...hashesOf(examples, (last = image)));
  }
  model.trainedOn = Float64Array.from(hashes)
    .sort()
    .filter((hash, place, sorted) => hash !== sorted[place - 1]);
}

function has(sorted: ArrayLike<number>, hash: number): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < hash) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === hash;
}

export function trainedOnWarning({ trainedOn = [] }: Model, split: Examples): string | undefined {
  const images = new Set(Array.from(split, ({ image }) => image));
  const seen = [...images].filter((image) => hashesOf(split, image).some((hash) => has(trainedOn, hash)));
  if (seen.length === 0) return undefined;
  const listed = seen.slice(0, 3).join(', ') + (seen.length > 3 ? ', …' : '');
  return `The model was trained on ${seen.length} of these ${images.size} photos (${listed}), so its scores on them are too high.`;
}
