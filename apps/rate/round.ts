/** A round of human evaluation is a folder: round.json says who rates what, photos/ has the photos, answers.jsonl the answers. */
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { normalizeGuide } from '../../src/corpus/guides';
import { writeAtomically, writeJson } from '../../src/io/atomic';
import { messageOf, UserError } from '../../src/io/errors';
import { fingerprint } from '../../src/io/fingerprint';
import { isObject, readJson } from '../../src/io/json';
import { sample, seeded, shuffle } from '../../src/io/random';
import { captionsName } from '../../src/study/human-columns';
import { smallCopy } from '../../src/vision/decode';

const FORMAT = 'guided-captioning/rating-round@1';
export const RATERS_PER_ITEM = 3;
const PHOTO_SIDE = 640;

/** Which row of which table a system is. One from a file has only a name. */
interface SystemName {
  system: string;
  table?: string;
  test?: string;
}

export interface System extends SystemName {
  /** `place` names a caption's file and line, for messages. */
  captions: { image: string; guide: string; caption: string; place?: string }[];
  photo(image: string): Promise<Buffer>;
}

export interface Item {
  id: string;
  image: string;
  /** Its file in the round's photos/. */
  photo: string;
  guide: string;
  caption: string;
  raters: string[];
}

export interface Round {
  format: typeof FORMAT;
  id: string;
  raters: string[];
  items: Item[];
  systems: (SystemName & { captions: string; items: string[] })[];
}

export interface RoundOptions {
  photos: number;
  seed: number;
  raters: string[];
}

const roundPath = (folder: string): string => join(folder, 'round.json');
export const photoPath = (folder: string, { photo }: Item): string => join(folder, 'photos', photo);

/** Lower case, no closing stop, and no space before punctuation, so that a caption's style does not tell its system. */
export function plainCaption(caption: string): string {
  return normalizeGuide(caption.replace(/[‘’]/g, "'"))
    .replace(/ (?=[,.;:!?%)]+( |$)|('s|'re|n't)\b)|(?<=\() /g, '')
    .replace(/[.!。… ]+$/, '');
}

/** Draws photos that every system has captioned. A caption that several gave for one photo and guide is one item. */
export function planRound(systems: readonly System[], { photos: count, seed, raters }: RoundOptions): Round {
  if (
    new Set(raters.map((name) => name.toLowerCase())).size < Math.max(raters.length, RATERS_PER_ITEM) ||
    raters.includes('')
  )
    throw new UserError(
      `A round needs ${RATERS_PER_ITEM} raters or more, each with a name of their own (given: ${raters.join(', ')}).`,
    );
  const [first, ...others] = systems.map(({ captions }) => new Set(captions.map(({ image }) => image)));
  const shared = [...first].filter((image) => others.every((own) => own.has(image))).sort();
  if (shared.length === 0)
    throw new UserError(`No photo has a caption from every one of: ${systems.map(({ system }) => system).join('; ')}.`);
  const drawn = sample(shared, count, seeded(seed, 'rated photos'));
  const id = `round-${randomUUID()}`;
  const items = new Map<string, Item>();
  const itemFor = ({ image, ...given }: System['captions'][number]): string => {
    const [guide, caption] = [normalizeGuide(given.guide), plainCaption(given.caption)];
    const item = `item-${fingerprint([id, image, guide, caption])}`;
    const own = Array.from(
      { length: RATERS_PER_ITEM },
      (_, seat) => raters[(items.size * RATERS_PER_ITEM + seat) % raters.length],
    );
    if (!items.has(item))
      items.set(item, { id: item, image, photo: `${fingerprint(image)}.jpg`, guide, caption, raters: own });
    return item;
  };
  const listed = systems.map(({ system, table, test, captions }) => ({
    system,
    table,
    test,
    captions: captionsName(captions),
    items: [...new Set(captions.filter(({ image }) => drawn.includes(image)).map(itemFor))],
  }));
  return { format: FORMAT, id, raters, items: shuffle([...items.values()], seeded(seed, 'items')), systems: listed };
}

export async function writeRound(folder: string, round: Round, { photo }: Pick<System, 'photo'>): Promise<void> {
  if (existsSync(roundPath(folder))) throw new UserError(`${folder} already holds a round. Choose another folder.`);
  for (const item of new Map(round.items.map((each) => [each.photo, each])).values()) {
    const copy = await smallCopy(await photo(item.image), PHOTO_SIDE).catch((error: unknown) => {
      throw new UserError(`${item.image}: ${messageOf(error)}`);
    });
    await writeAtomically(photoPath(folder, item), copy);
  }
  await writeJson(roundPath(folder), round);
}

export async function openRound(folder: string): Promise<Round> {
  if (!existsSync(roundPath(folder))) throw new UserError(`${folder} holds no round of ratings. "rate new" makes one.`);
  const round = await readJson(roundPath(folder));
  if (!isObject(round) || round.format !== FORMAT)
    throw new UserError(`${roundPath(folder)} is not in the format ${FORMAT}.`);
  return round as unknown as Round;
}

/** The rater's items, in an order of their own. */
export function itemsFor({ id, items }: Round, rater: string): Item[] {
  return shuffle(
    items.filter(({ raters }) => raters.includes(rater)),
    seeded(id, rater),
  );
}
