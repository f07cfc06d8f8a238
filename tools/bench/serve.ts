/** The worker's end of the benchmark. `peers/serve.py` is the same for Python. */
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { runScript } from '../script';

/** Replies have a descriptor of their own, since libraries print to standard output. */
export const REPLIES = 3;

export interface Work {
  /** Does one round, and gives the number of items that it handled. Only this is timed. */
  round(): number | Promise<number>;
  /** Numbers that show what work is done, such as a count of parameters. The other side must give the same. */
  facts?: Record<string, number>;
}

export interface Round {
  items: number;
  seconds: number;
  peakBytes: number;
}

/** Sets up, says so, then does a round for each line on standard input. */
export function serve<Settings>(setUp: (settings: Settings) => Promise<Work>): void {
  const reply = (message: object): number => writeSync(REPLIES, `${JSON.stringify(message)}\n`);
  runScript(async () => {
    const work = await setUp(JSON.parse(process.argv[2]) as Settings);
    const requests = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
    reply(work.facts ?? {});
    while (!(await requests.next()).done) {
      const started = performance.now();
      const items = await work.round();
      reply({ items, seconds: (performance.now() - started) / 1000, peakBytes: process.resourceUsage().maxRSS * 1024 });
    }
  });
}
