import { readFileSync } from 'node:fs';
import { createModel, Examples, type SIZES, type Transformer } from '../../../src/core';
import { UserError } from '../../../src/io/errors';
import { ready } from '../../../src/tensor/backend';
import { IMAGES, keyOf, storeOf, type Workload, workloadPath } from '../workload';

/** A new T+G+R_GR+R_FRCNN model, and the workload's examples, whose `image` is their photo's row in the stores. */
export async function openWorkload(
  folder: string,
  size: keyof typeof SIZES,
): Promise<{ model: Transformer; examples: Examples }> {
  if ((await ready()).device !== 'cpu')
    throw new UserError('The peers run on the CPU. Hide the GPU with CUDA_VISIBLE_DEVICES=-1.');
  const list = JSON.parse(readFileSync(workloadPath(folder), 'utf8')) as Workload;
  const stores = Object.fromEntries(IMAGES.map((input) => [input.feature, storeOf(folder, input)]));
  const keys = new Map(list.map(({ image }) => [image, keyOf(Number(image))]));
  const examples = new Examples(list.length, (index) => list[index], {
    inputs: IMAGES,
    read: (image, feature, into) => stores[feature].read(keys.get(image) as string, into),
  });
  return { model: await createModel(examples, { size, variant: 'T+G+R_GR+R_FRCNN' }), examples };
}
