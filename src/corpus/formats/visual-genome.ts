/** Visual Genome's `region_graphs.json` and `region_descriptions.json`. The boxes are not used, so theirs may be wrong. */
import { basename, dirname } from 'node:path';
import type { JsonObject } from '../../io/json';
import { streamJsonList } from '../../io/json-list';
import { photosIn } from '../photos';
import type { Reader } from '../reader';
import { record } from '../report';
import { DEV_ONLY } from '../splits';
import type { CorpusOptions } from '../types';
import { listOf, objectOf, textOf } from './values';

/** The paper's guide (section 4.1). Version 1.2 has `name`, later ones `names`. */
function firstObject(region: JsonObject): string {
  const { name, names } = objectOf(listOf(region.objects)[0]);
  return textOf(name).trim() || textOf(listOf(names)[0]).trim();
}

export function visualGenomeReader(path: string, options: CorpusOptions): Reader {
  const name = basename(path);
  return {
    format: 'Visual Genome',
    heldOut: DEV_ONLY,
    photo: photosIn([options.photos ?? dirname(path)]),
    async *entries(report) {
      let count = 0;
      for await (const value of streamJsonList(path, options.encoding)) {
        const item = objectOf(value);
        const [regions, itemPlace] = [listOf(item.regions).map(objectOf), `${name} item ${++count}`];
        if (regions.length === 0) record(report.warnings, 'a photo has no regions', itemPlace);
        const isGraph = regions.some((region) => 'objects' in region);
        for (const [index, region] of regions.entries()) {
          const place = `${itemPlace}, region ${index + 1}`;
          const image = textOf(item.image_id ?? item.id ?? region.image_id);
          const guide = isGraph ? firstObject(region) : undefined;
          if (guide === '') record(report.skipped, 'the region has no object to be its guide', place);
          else yield { place, example: { image, caption: textOf(region.phrase), guide } };
        }
      }
    },
  };
}
