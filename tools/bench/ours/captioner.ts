import { readFileSync } from 'node:fs';
import { UserError } from '../../../src/io/errors';
import { type Model, newModel } from '../../../src/model/checkpoint';
import { SIZES } from '../../../src/model/settings';
import { ready } from '../../../src/tensor/backend';
import { Vocabulary } from '../../../src/text/vocabulary';
import type { ReadFeatures } from '../../../src/training/batches';
import { IMAGES, keyOf, storeOf, type Workload, workloadPath } from '../workload';

export type Example = Workload['examples'][number] & { readFeatures: ReadFeatures };

/** A new T+G+R_GR+R_FRCNN model, and the workload's examples, which read their features from the stores. */
export async function openWorkload(
  folder: string,
  size: keyof typeof SIZES,
): Promise<{ model: Model; examples: Example[] }> {
  if ((await ready()).device !== 'cpu')
    throw new UserError('The peers run on the CPU. Hide the GPU with CUDA_VISIBLE_DEVICES=-1.');
  const { merges, examples } = JSON.parse(readFileSync(workloadPath(folder), 'utf8')) as Workload;
  const stores = Object.fromEntries(IMAGES.map((input) => [input.name, storeOf(folder, input)]));
  return {
    model: newModel({ ...SIZES[size], images: IMAGES, guided: true, copy: false }, new Vocabulary(merges), 1),
    examples: examples.map((example) => {
      const key = keyOf(example.photo);
      return { ...example, readFeatures: (input, into) => stores[input].read(key, into) };
    }),
  };
}
