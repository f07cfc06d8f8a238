import { SIZES } from '../../../src/model/settings';
import { type Case, ourWorker, peerWorker, PYTORCH } from '../case';
import { writeWorkload } from '../workload';

export interface TrainSettings {
  folder: string;
  size: keyof typeof SIZES;
  batchSize: number;
  stepsPerRound: number;
  rounds: number;
}

function training(size: keyof typeof SIZES, batchSize: number, stepsPerRound: number): Case {
  return {
    unit: 'examples',
    peer: 'PyTorch',
    requirements: PYTORCH,
    async prepare(context) {
      const { folder, rounds, quick } = context;
      await writeWorkload(context, SIZES[size].subtokens);
      const settings: TrainSettings = {
        folder,
        size,
        rounds,
        ...(quick ? { batchSize: 4, stepsPerRound: 1 } : { batchSize, stepsPerRound }),
      };
      return { ours: ourWorker('train', settings), peer: peerWorker(context, 'train', settings) };
    },
  };
}

/** A round is one window of length-sorted batches, so that it holds short captions and long ones. */
export const train: Case = { ...training('small', 64, 50), target: 1 };

export const trainPaper = training('paper', 32, 3);
