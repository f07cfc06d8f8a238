/** The CPU time and peak memory of `stats` on generated corpora, up to the size of the paper's. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import type { CorpusStatistics } from '../../src/corpus/statistics';
import { writeAtomically } from '../../src/io/atomic';
import { UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import { runScript } from '../script';
import { conceptualCaptions, regionGraphs } from './scale-stats-files';

const CORPORA = [
  { file: 'Train_GCC-training.tsv', examples: 3_318_333, generate: conceptualCaptions },
  { file: 'region_graphs.json', examples: 3_600_000, generate: regionGraphs },
];
const MEMORY_LIMIT_MB = 1000;

function runStats(path: string): CorpusStatistics & { cpuSeconds: number; peakMB: number } {
  const command = [packagePath('dist', 'apps', 'cli', 'main.js'), 'stats', path, '--json'];
  const { status, output } = spawnSync(
    process.execPath,
    ['--require', join(__dirname, 'scale-stats-usage.js'), ...command],
    {
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      encoding: 'utf8',
    },
  );
  if (status !== 0) throw new UserError(`stats failed on ${path}:\n${output[2]}`);
  const usage = JSON.parse(output[3] ?? '') as NodeJS.ResourceUsage;
  return {
    ...(JSON.parse(output[1] ?? '') as CorpusStatistics),
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMB: Math.round((usage.maxRSS * 1024) / 1e6),
  };
}

runScript(async () => {
  const command = new Command('scale-stats')
    .argument('[shares...]', "of the paper's sizes (default: 0.1 1)")
    .addOption(new Option('--only <file>', 'one corpus').choices(CORPORA.map(({ file }) => file)));
  const { args } = command.parse();
  const { only } = command.opts<{ only?: string }>();
  const shares = args.length > 0 ? args.map(Number) : [0.1, 1];
  if (!shares.every((share) => share >= 0.001))
    throw new UserError('Each share is a number from 0.001 up, such as 0.1.');
  const folder = mkdtempSync(join(tmpdir(), 'scale-stats-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const { file, examples, generate } of CORPORA.filter(({ file }) => file === (only ?? file))) {
    for (const share of shares) {
      const [path, count] = [join(folder, file), Math.round(share * examples)];
      await writeAtomically(path, generate(count));
      const result = runStats(path);
      const microsecondsEach = Math.round((1e6 * result.cpuSeconds) / count);
      console.log(JSON.stringify({ file, fileMB: Math.round(statSync(path).size / 1e6), ...result, microsecondsEach }));
      if (result.examples !== count) throw new UserError(`${file}: ${count} examples were written.`);
      if (result.peakMB >= MEMORY_LIMIT_MB) throw new UserError(`${file}: over ${MEMORY_LIMIT_MB} MB of memory.`);
      rmSync(path);
    }
  }
});
