import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import { temporaryFolder, writeMiniature } from '../../../src/corpus/miniatures.fixture';
import { define } from './stats';

async function stats(...flags: string[]): Promise<string[]> {
  const command = new Command().option('--json');
  define(command);
  const writes = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true));
  onTestFinished(() => writes.forEach((write) => write.mockRestore()));
  await command.parseAsync(flags, { from: 'user' });
  return writes.map((write) => write.mock.calls.map(([text]) => text).join(''));
}

test('--json prints the six figures alone, needs no photo, and leaves the report to standard error', async () => {
  const { path } = await writeMiniature('flickr8k');
  rmSync(join(path, 'Flicker8k_Dataset'), { recursive: true });
  const [result, report] = await stats(path, '--json');
  expect(JSON.parse(result)).toEqual({
    images: 20,
    examples: 40,
    uniqueGuides: 5,
    uniqueTokens: 15,
    guideEntropy: expect.closeTo(Math.log2(5), 9),
    guideLengths: [1, 0, 0],
  });
  expect(report).toMatch(/read 40 examples; 40 with the salient guide.*\nskipped 1: the id names no photo/);
});

test("the table stands beside the paper's, and --encoding reaches the reader", async () => {
  const folder = temporaryFolder({ 'a.csv': Buffer.from('image;caption;guide\na;an open café;Café\n', 'latin1') });
  const [table] = await stats(join(folder, 'a.csv'), '--encoding', 'windows-1252');
  expect(table).toMatch(/H\(T\) +0.0 bits +10.6 bits +9.7 bits/);
  expect(table).toContain('"café" 1');
});
