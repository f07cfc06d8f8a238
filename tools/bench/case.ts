import { packagePath } from '../../src/io/paths';

export interface Context {
  /** An empty folder for the case's files, removed afterwards. */
  folder: string;
  /** An interpreter that has the case's requirements. */
  python: string;
  /** The path of a real corpus, if the user named one. Without it, a case generates its data. */
  corpus?: string;
  /** How many rounds each side will be asked for, the warm-up included. */
  rounds: number;
  /** Make each round tiny: this only checks that the case runs. */
  quick: boolean;
}

/** The command of a worker: a process that sets up once, then does a round each time it is asked (see `serve.ts`). */
export type Side = string[];

export interface Case {
  /** What a round counts, such as "examples". */
  unit: string;
  peer: string;
  /** The least ratio of our throughput to the peer's that we aim at. */
  target?: number;
  /** What pip installs for the peer. Cases with equal lists share an environment. */
  requirements: readonly string[];
  /** Writes what both sides read. Our worker has finished its set-up before the peer's starts. */
  prepare(context: Context): Promise<{ ours: Side; peer: Side }>;
}

export const PYTORCH = ['torch==2.10.0', 'torchvision==0.25.0', 'transformers==4.57.6', 'timm==1.0.32'];

/** The worker `ours/<name>.ts`, whose `serve` gets `settings`. */
export function ourWorker(name: string, settings: object): Side {
  return [process.execPath, packagePath('dist', 'tools', 'bench', 'ours', `${name}.js`), JSON.stringify(settings)];
}

/** The worker `peers/<name>.py`, whose `serve` gets `settings`. */
export function peerWorker({ python }: Context, name: string, settings: object): Side {
  return [python, '-B', packagePath('tools', 'bench', 'peers', `${name}.py`), JSON.stringify(settings)];
}

/** A side whose round is one run of `command`, from start to exit, which handles `items` items. */
export function wholeProcess(context: Context, command: string[], items: number): Side {
  return peerWorker(context, 'whole_process', { command, items });
}
