/** `npm run bench` */
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { virtualEnvironment } from '../python';
import { runScript } from '../script';
import { CASES, MAIN_CASES } from './cases';
import { type Outcome, race } from './race';

interface Options {
  rounds?: number;
  corpus?: string;
  quick?: boolean;
  json?: boolean;
}

function atLeastOne(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

async function measure(name: string, { corpus, quick = false }: Options, timedRounds: number): Promise<Outcome> {
  const { requirements, prepare } = CASES[name];
  const python = process.env.GUIDED_CAPTIONING_BENCH_PYTHON || virtualEnvironment('bench', requirements).python;
  const folder = mkdtempSync(join(tmpdir(), 'guided-captioning-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const rounds = timedRounds + 1;
  return race(name, await prepare({ folder, python, corpus: corpus && resolve(corpus), rounds, quick }), rounds);
}

function line(name: string, { ratio, range, ours, peer }: Outcome): string {
  const { unit, target, peer: peerName } = CASES[name];
  const side = ({ perSecond, peakMegabytes }: Outcome['ours']): string =>
    `${perSecond.toFixed(1)} ${unit}/s, ${peakMegabytes} MB`;
  const verdict = target === undefined ? '' : `; ${ratio >= target ? 'meets' : 'misses'} the target of ${target}×`;
  const spread = range.map((end) => end.toFixed(2)).join(' to ');
  return `${name}: ${ratio.toFixed(2)}× (${spread})${verdict}\n  ours: ${side(ours)}\n  ${peerName}: ${side(peer)}`;
}

const command = new Command('npm run bench --')
  .description("Our throughput over a Python peer's, on the same cores and the same work.")
  .addArgument(new Argument('[cases...]', `default: ${Object.keys(MAIN_CASES).join(', ')}`).choices(Object.keys(CASES)))
  .option('--rounds <count>', 'timed rounds a side, after one warm-up (default: 5)', atLeastOne)
  .option('--corpus <path>', 'take captions and photos from this corpus (default: generated ones)')
  .option('--quick', 'one tiny round, to check that the cases run; its figures mean nothing')
  .option('--json', 'print the result as JSON, and nothing else')
  .action(async (names: string[], options: Options) => {
    const { quick = false, rounds = quick ? 1 : 5, corpus = 'generated' } = options;
    const machine = `${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.version}`;
    console.error(machine);
    const cases: Record<string, Outcome> = {};
    for (const name of names.length > 0 ? names : Object.keys(MAIN_CASES)) {
      cases[name] = await measure(name, options, rounds);
      (options.json ? console.error : console.log)(line(name, cases[name]));
    }
    const ratios = Object.fromEntries(Object.entries(cases).map(([name, { ratio }]) => [name, ratio]));
    if (options.json)
      console.log(JSON.stringify({ ratios, cases, method: { machine, rounds, corpus, quick } }, null, 2));
  });

runScript(() => command.parseAsync());
