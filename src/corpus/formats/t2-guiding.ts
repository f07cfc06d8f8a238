/** The paper's test set (section 4.2): an Open Images key, up to three detector objects and three labeller labels. */
import { basename, dirname } from 'node:path';
import { readLines } from '../../io/lines';
import { tabCells } from '../../io/records';
import type { Reader } from '../reader';
import { reject } from '../report';
import type { CorpusOptions } from '../types';

const KEY = /^[0-9a-f]{16}$/;

export function isT2Guiding(lines: string[]): boolean {
  const rows = lines.map(tabCells).filter((cells) => cells.length >= 3 && KEY.test(cells[0]));
  return 2 * rows.length >= lines.length;
}

/** One example for each guide, with no caption. Its `labels` hold that guide alone, under the name of its source. */
export function t2GuidingReader(path: string, options: CorpusOptions): Reader {
  return {
    format: 'T2-Guiding',
    lacksCaptions: true,
    folder: dirname(path),
    async *entries(report) {
      for await (const { line, text } of readLines(path, options.encoding)) {
        const place = `${basename(path)} line ${line}`;
        const [image, objects = '', labels = '', ...rest] = tabCells(text);
        if (image + objects + labels === '') continue;
        if (!KEY.test(image) || objects + labels === '' || rest.some(Boolean)) {
          reject(report, 'not "key of 16 hex digits TAB objects TAB labels"', place);
          continue;
        }
        for (const [source, list] of Object.entries({ detector: objects, labeller: labels })) {
          for (const guide of list.split(/\s*,\s*/).filter(Boolean)) {
            const example = { image, caption: '', guide, labels: { [source]: [{ label: guide, confidence: 1 }] } };
            yield { place, example: { ...example, split: 'test' } };
          }
        }
      }
    },
  };
}
