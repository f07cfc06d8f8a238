import { type Case, ourWorker, peerWorker, PYTORCH } from '../case';
import { writeWorkload } from '../workload';

export interface DecodeSettings {
  folder: string;
  captions: number;
  width: number;
  /** Every caption gets this many subtokens and an end mark, so that both sides take equally many steps. */
  length: number;
}

export const decode: Case = {
  unit: 'captions',
  peer: "transformers' generate",
  target: 2,
  requirements: PYTORCH,
  async prepare(context) {
    await writeWorkload(context);
    const settings: DecodeSettings = {
      folder: context.folder,
      captions: context.quick ? 4 : 384,
      width: 5,
      length: 12,
    };
    return { ours: ourWorker('decode', settings), peer: peerWorker(context, 'decode', settings) };
  },
};
