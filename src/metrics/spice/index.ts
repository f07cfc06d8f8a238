/** SPICE (Anderson et al. 2016) over our own parser: close to the published metric, and not the same number. */
import { checkLengths, meanOf, type Metric } from '../metric';
import { parseScene } from './parser';
import { countTuples, fScore } from './scorer';

export async function spice(): Promise<Metric> {
  return {
    signature: 'spice:own-parser-1',
    statistics: (items) =>
      items.map(({ id, caption, references }) => {
        checkLengths('spice', id, [caption, ...references]);
        return [fScore(countTuples(parseScene(caption), references.flatMap(parseScene)))];
      }),
    aggregate: meanOf('SPICE'),
  };
}
