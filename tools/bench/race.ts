/** Our worker and the peer's take turns on the same cores, so that a slow minute of the machine hits both. */
import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { UserError } from '../../src/io/errors';
import type { Side } from './case';
import { REPLIES, type Round } from './serve';

/** What our native binding sets for itself: glibc keeps freed memory, which saves page faults. */
const KEEP_FREED_MEMORY = { MALLOC_MMAP_THRESHOLD_: String(2 ** 30), MALLOC_TRIM_THRESHOLD_: String(2 ** 30) };
/** Thread pools spin for a moment after their work. */
const SETTLE_MS = 250;
const FACT_TOLERANCE = 1e-4;

export interface Outcome {
  /** The median, over the rounds, of our throughput divided by the peer's; and the lowest and highest. */
  ratio: number;
  range: [number, number];
  ours: { perSecond: number; peakMegabytes: number };
  peer: Outcome['ours'];
}

class Worker {
  private readonly child: ChildProcess;
  private readonly replies: AsyncIterator<string>;
  private cause = 'see above';

  constructor(
    private readonly name: string,
    [command, ...args]: Side,
    env: NodeJS.ProcessEnv = {},
  ) {
    this.child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['pipe', 2, 2, 'pipe'] });
    this.child.on('error', ({ message }) => (this.cause = message));
    this.child.stdin?.on('error', () => undefined); // A worker that has died shows in `reply`.
    this.replies = createInterface({ input: this.child.stdio[REPLIES] as Readable })[Symbol.asyncIterator]();
    process.on('exit', this.close);
  }

  async reply<Reply>(): Promise<Reply> {
    const { done, value } = await this.replies.next();
    if (done) throw new UserError(`${this.name} stopped (${this.cause}).`);
    return JSON.parse(value) as Reply;
  }

  async round(): Promise<Round> {
    await setTimeout(SETTLE_MS);
    this.child.stdin?.write('\n');
    return this.reply();
  }

  readonly close = (): void => {
    process.off('exit', this.close);
    this.child.kill();
  };
}

/** Does `rounds` rounds a side. The first only warms up. */
export async function race(name: string, sides: { ours: Side; peer: Side }, rounds: number): Promise<Outcome> {
  const ours = new Worker(`${name}: our side`, sides.ours);
  let peer: Worker | undefined;
  try {
    const facts = await ours.reply<Record<string, number>>();
    peer = new Worker(`${name}: the peer`, sides.peer, KEEP_FREED_MEMORY);
    requireSameWork(name, facts, await peer.reply());
    const pairs: [Round, Round][] = [];
    for (let round = 0; round < rounds; round++) {
      const pair: [Round, Round] = [await ours.round(), await peer.round()];
      requireSameWork(name, { items: pair[0].items }, { items: pair[1].items });
      const [our, their] = pair.map(({ seconds }) => seconds.toFixed(2));
      console.error(`${name}, ${round ? `round ${round}` : 'warm-up'}: ours ${our} s, peer ${their} s`);
      pairs.push(pair);
    }
    return outcomeOf(pairs.slice(1));
  } finally {
    ours.close();
    peer?.close();
  }
}

function requireSameWork(name: string, ours: Record<string, number>, peer: Record<string, number>): void {
  for (const fact of Object.keys({ ...ours, ...peer })) {
    if (!(Math.abs(ours[fact] - peer[fact]) <= FACT_TOLERANCE * Math.abs(ours[fact]))) {
      throw new UserError(
        `${name}: the two sides do different work. "${fact}" is ${ours[fact]} for ours, and ${peer[fact]} for the peer.`,
      );
    }
  }
}

function outcomeOf(pairs: readonly [Round, Round][]): Outcome {
  const ratios = pairs.map(([ours, peer]) => peer.seconds / ours.seconds);
  const [ours, peer] = [0, 1].map((side) => ({
    perSecond: median(pairs.map((pair) => pair[side].items / pair[side].seconds)),
    peakMegabytes: Math.round(Math.max(...pairs.map((pair) => pair[side].peakBytes)) / 1e6),
  }));
  return { ratio: median(ratios), range: [Math.min(...ratios), Math.max(...ratios)], ours, peer };
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
