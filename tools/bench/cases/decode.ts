import { type Case, type Context, ourWorker, peerWorker, PYTORCH } from '../case';
import { writeWorkload } from '../workload';

export interface DecodeSettings {
  folder: string;
  captions: number;
  width: number;
  /** Every caption gets this many subtokens and an end mark, so that both sides take equally many steps. */
  length: number;
  forceGuide?: boolean;
}

async function settingsOf(context: Context): Promise<DecodeSettings> {
  await writeWorkload(context);
  return { folder: context.folder, captions: context.quick ? 4 : 384, width: 5, length: 12 };
}

export const decode: Case = {
  unit: 'captions',
  peer: "transformers' generate",
  target: 2,
  requirements: PYTORCH,
  async prepare(context) {
    const settings = await settingsOf(context);
    return { ours: ourWorker('decode', settings), peer: peerWorker(context, 'decode', settings) };
  },
};

/** A forced guide should cost at most twice a free caption. */
export const forced: Case = {
  unit: 'captions',
  peer: 'our own free captions',
  target: 0.5,
  requirements: PYTORCH,
  async prepare(context) {
    const settings = await settingsOf(context);
    return { ours: ourWorker('decode', { ...settings, forceGuide: true }), peer: ourWorker('decode', settings) };
  },
};
