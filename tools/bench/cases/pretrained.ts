/** A JPEG file to its caption, by the prompted SmolVLM. Both sides write equally many subtokens. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_ADAPTER } from '../../../src/pretrained';
import { BASES } from '../../../src/vision/smolvlm';
import { type Case, ourWorker, peerWorker, PYTORCH } from '../case';
import { photosFor } from './extract';

export interface PretrainedSettings {
  /** Each round has photos of its own, since we keep what we computed of a photo. */
  rounds: string[][];
  guide: string;
  steps: number;
}

const [PHOTOS, GUIDE, STEPS] = [2, 'colours', 14];

export const pretrained: Case = {
  unit: 'photos',
  peer: 'transformers',
  target: 1,
  requirements: PYTORCH,
  async prepare(context) {
    const each = context.quick ? 1 : PHOTOS;
    const paths = (await photosFor(context, each * context.rounds)).map((bytes, index) => {
      const path = join(context.folder, `${index}.jpg`);
      writeFileSync(path, bytes);
      return path;
    });
    const rounds = Array.from({ length: context.rounds }, (_, round) => paths.slice(round * each, (round + 1) * each));
    const settings: PretrainedSettings = { rounds, guide: GUIDE, steps: STEPS };
    const question = DEFAULT_ADAPTER.prompt.replace(/[[\]]/g, '').replace('{guide}', GUIDE);
    return {
      ours: ourWorker('pretrained', settings),
      peer: peerWorker(context, 'pretrained', { ...settings, ...BASES[DEFAULT_ADAPTER.base], question }),
    };
  },
};
