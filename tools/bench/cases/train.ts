import type { SIZES } from '../../../src/core';
import { type Case, ourWorker, peerWorker, PYTORCH } from '../case';
import { writeWorkload } from '../workload';

export interface TrainSettings {
  folder: string;
  size: keyof typeof SIZES;
  batchSize: number;
  stepsPerRound: number;
  rounds: number;
  /** Whether the peer runs under torch.compile. */
  compiled: boolean;
}

function training(size: keyof typeof SIZES, batchSize: number, stepsPerRound: number, compiled = false): Case {
  return {
    unit: 'examples',
    peer: compiled ? 'torch.compile' : 'eager PyTorch',
    requirements: PYTORCH,
    async prepare(context) {
      const { folder, rounds, quick } = context;
      await writeWorkload(context);
      const settings: TrainSettings = {
        folder,
        size,
        rounds,
        compiled,
        ...(quick ? { batchSize: 4, stepsPerRound: 1 } : { batchSize, stepsPerRound }),
      };
      return { ours: ourWorker('train', settings), peer: peerWorker(context, 'train', settings) };
    },
  };
}

/** A round is one window of length-sorted batches, so that it holds short captions and long ones. */
export const train: Case = { ...training('small', 64, 50), target: 1.4 };

export const trainCompiled: Case = { ...training('small', 64, 50, true), target: 1.1 };

export const trainPaper: Case = { ...training('paper', 32, 3), target: 1.3 };
