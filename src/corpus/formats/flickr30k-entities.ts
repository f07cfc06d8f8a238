/** Flickr30k Entities (Plummer et al. 2015) as a region-level corpus: each marked phrase that has a box is a caption. */
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { XMLParser } from 'fast-xml-parser';
import { messageOf } from '../../io/errors';
import { listOf, objectOf, textOf } from '../../io/json';
import { readLines, readText } from '../../io/lines';
import { filesIn } from '../photos';
import type { Reader } from '../reader';
import { record } from '../report';
import { DEV_AND_TEST } from '../splits';
import type { CorpusOptions } from '../types';
import { flickr8kLists, readSplitLists } from './split-lists';

/** Its groups are the chain and the words. */
export const PHRASE = /\[\/EN#(\d+)\/\S+ ([^[\]]*)\]/g;

const xml = new XMLParser({
  parseTagValue: false,
  processEntities: false,
  isArray: (name) => name === 'object' || name === 'name',
});

export interface Box {
  /** One box may serve several coreference chains, and one chain may have several boxes. */
  chains: string[];
  corners: number[];
}

/** Throws if the text is not XML. */
export function boxesIn(text: string): Box[] {
  const { annotation } = objectOf(xml.parse(text, true));
  return listOf(objectOf(annotation).object)
    .map(objectOf)
    .filter((object) => 'bndbox' in object)
    .map(({ name, bndbox }) => ({
      chains: listOf(name).map(textOf),
      corners: ['xmin', 'ymin', 'xmax', 'ymax'].map((corner) => Number(textOf(objectOf(bndbox)[corner]))),
    }));
}

/** With Flickr8k at hand, its splits and its names for the photos hold, so that the two corpora can be mixed. */
export async function flickr30kEntitiesReader(folder: string, options: CorpusOptions): Promise<Reader> {
  let lists = await flickr8kLists(folder, options);
  if (lists.splits.size === 0) lists = await readSplitLists([folder], /^(\w+)\.txt$/);
  const listed = new Map([...lists.splits.keys()].map((name) => [name.split(/[_.]/)[0], name]));
  return {
    format: 'Flickr30k Entities',
    heldOut: listed.size > 0 ? undefined : DEV_AND_TEST,
    folder,
    async *entries({ skipped, warnings }) {
      lists.warn(warnings);
      for (const file of filesIn([join(folder, 'Sentences')], /\.txt$/)) {
        const id = basename(file, '.txt');
        const name = listed.get(id) ?? id;
        const photo = { image: name === id ? `${id}.jpg` : name, split: lists.splits.get(name) };
        const boxes = await text(readText(join(folder, 'Annotations', `${id}.xml`)))
          .then(boxesIn)
          .catch((error: unknown) =>
            record(warnings, 'the boxes cannot be read', `Annotations/${id}.xml: ${messageOf(error)}`),
          );
        for await (const { line, text } of readLines(file, options.encoding)) {
          const [place, phrases] = [`Sentences/${id}.txt line ${line}`, [...text.matchAll(PHRASE)]];
          const broken = text.split('[/EN#').length - 1 - phrases.length;
          if (broken > 0) record(skipped, "the phrase's markup is broken", place, broken);
          for (const [, chain, caption] of phrases) {
            if (chain === '0') record(skipped, 'the phrase is not visual', place);
            else if (boxes?.some(({ chains }) => chains.includes(chain)))
              yield { place, example: { ...photo, caption } };
            else record(skipped, 'the phrase has no box', place);
          }
        }
      }
    },
  };
}
