/** How well each metric agrees with Flickr8k's expert ratings (Hodosh, Young and Hockenmaier 2013). */
import { join } from 'node:path';
import { UserError } from '../io/errors';
import { readLines } from '../io/lines';
import { readCaptionFile } from './caption-files';
import type { ScoredCaption } from './items';
import { kendallTauC } from './kendall';
import type { Scores } from './score';

/** A photo, a caption written for some photo, and three experts' ratings from 1 to 4. The id is its line's number. */
export interface RatedCaption extends ScoredCaption {
  ratings: number[];
}

export interface Agreement {
  score: string;
  tauC: number;
  /** The mean score of the captions that were given each rating, lowest rating first. */
  meanByRating: { rating: number; ratings: number; mean: number }[];
}

/** Reads a Flickr8k folder. As in the literature, a pair whose caption is one of the photo's references is dropped. */
export async function readExpertRatings(folder: string): Promise<RatedCaption[]> {
  const references = new Map<string | undefined, string[]>();
  for (const { image, caption } of await readCaptionFile(join(folder, 'Flickr8k.token.txt'))) {
    references.set(image, [...(references.get(image) ?? []), caption]);
  }
  const path = join(folder, 'ExpertAnnotations.txt');
  const rated: RatedCaption[] = [];
  for await (const { line, text } of readLines(path)) {
    if (text.trim() === '') continue;
    const [image, source, number, ...ratings] = text.trim().split(/[\s#]+/);
    const [own, caption] = [references.get(image), references.get(source)?.[Number(number)]];
    if (ratings.length === 0 || !ratings.every((rating) => /^[1-4]$/.test(rating))) {
      throw new UserError(`${path} line ${line}: expected a photo, a caption's id and ratings from 1 to 4.`);
    }
    if (!own || caption === undefined) {
      throw new UserError(`${path} line ${line}: Flickr8k.token.txt has no ${own ? `${source}#${number}` : image}.`);
    }
    if (!own.includes(caption)) rated.push({ id: line, image, caption, references: own, ratings: ratings.map(Number) });
  }
  return rated;
}

/** Each score against the ratings. Every rating is an observation of its own; they are not averaged first. */
export function expertAgreement(rated: readonly RatedCaption[], perExample: Scores['perExample']): Agreement[] {
  const ratings = rated.flatMap((caption) => caption.ratings);
  const steps = [...new Set(ratings)].sort((a, b) => a - b);
  return Object.keys(perExample[rated[0].id]).map((score) => {
    const values = rated.flatMap((caption) => caption.ratings.map(() => perExample[caption.id][score]));
    const meanByRating = steps.map((rating) => {
      const given = values.filter((_, position) => ratings[position] === rating);
      return { rating, ratings: given.length, mean: given.reduce((sum, value) => sum + value) / given.length };
    });
    return { score, tauC: kendallTauC(values, ratings), meanByRating };
  });
}
