import { is, rule } from '../io/arguments';
import { UserError } from '../io/errors';
import { tokenize } from '../text/tokenizer';
import { CATALOG, type MetricName, type Need } from './catalog';
import type { Item } from './metric';

/** One caption to score, as raw text. */
export interface ScoredCaption {
  id: string | number;
  /** The photo's id, where a photo has several examples. By default each example is a photo of its own. */
  image?: string;
  caption: string;
  references: string[];
  guide?: string;
  /** The path of the photo's file, for `match`. */
  photo?: string;
  /** The classes that have a box in the photo, for `chair`. */
  objects?: string[];
}

export const ID = rule('a string or a number', (id) => ['string', 'number', 'bigint'].includes(typeof id));

export const SCORED_CAPTION = is.objectWith({
  id: ID,
  image: is.optional(ID),
  caption: is.string,
  references: is.listOf(is.string),
  guide: is.optional(is.string),
  photo: is.optional(is.string),
  objects: is.optional(is.listOf(is.string)),
});

const LACKS: Record<Need, (caption: ScoredCaption) => boolean> = {
  references: ({ references }) => references.length === 0,
  guide: ({ guide }) => guide === undefined,
  photo: ({ photo }) => photo === undefined,
  objects: ({ objects }) => objects === undefined,
};

/** Some 10,000 words. The time of ROUGE-L, and of the tokenizer on text without spaces, grows with the square. */
const MOST_CHARACTERS = 50_000;

/** Tokenizes the captions, once they are known to hold what the metrics need. */
export function toItems(captions: readonly ScoredCaption[], metrics: readonly MetricName[]): Item[] {
  if (captions.length === 0) throw new UserError('There are no captions to score.');
  const repeated = duplicates(captions.map(({ id }) => String(id)));
  if (repeated.length > 0) throw new UserError(`Each caption needs an id of its own. Repeated: ${listIds(repeated)}.`);
  for (const metric of metrics) {
    for (const need of CATALOG[metric].needs) {
      const lacking = captions.filter(LACKS[need]).map(({ id }) => String(id));
      if (lacking.length > 0) {
        throw new UserError(`The metric "${metric}" needs each caption's ${need}. Missing for: ${listIds(lacking)}.`);
      }
    }
  }
  const isLong = (text = ''): boolean => text.length > MOST_CHARACTERS;
  const long = captions.find(
    ({ caption, guide, references }) => isLong(caption) || isLong(guide) || references.some(isLong),
  );
  if (long) throw new UserError(`A text of ${long.id} is over the limit of ${MOST_CHARACTERS} characters. Shorten it.`);
  return captions.map(({ id, image, caption, references, guide, objects }) => ({
    id: String(id),
    image: image ?? String(id),
    caption: tokenize(caption),
    references: references.map(tokenize),
    guide: guide === undefined ? undefined : tokenize(guide),
    objects,
  }));
}

function duplicates(ids: string[]): string[] {
  const seen = new Set<string>();
  return [...new Set(ids.filter((id) => seen.size === seen.add(id).size))];
}

export function listIds(ids: readonly string[], most = 20): string {
  return ids.slice(0, most).join(', ') + (ids.length > most ? ` and ${ids.length - most} more` : '');
}
