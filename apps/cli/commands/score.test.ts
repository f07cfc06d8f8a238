import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { expect, it, vi } from 'vitest';
import { CAPTIONS } from '../../../src/metrics/captions.fixture';
import { file } from '../../../src/metrics/files.fixture';
import { define } from './score';

const references = file(
  'references.json',
  CAPTIONS.map(({ id, references }) => ({ id, caption: references })),
);
const candidates = file(
  'candidates.json',
  CAPTIONS.map(({ id, caption }) => ({ image_id: id, caption })),
);
const inputs = ['--references', references, '--candidates', candidates];

async function score(...flags: string[]): Promise<string> {
  const command = new Command().option('--json');
  define(command);
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await command.parseAsync(flags, { from: 'user' });
    return write.mock.calls.map(([text]) => text).join('');
  } finally {
    write.mockRestore();
  }
}

it('prints scores, intervals, per-example scores and a signature as JSON', async () => {
  const table = file('scores.csv', '');
  const result = JSON.parse(await score(...inputs, '--metrics', 'CIDEr', '--json', '--per-example', table));
  expect(Object.keys(result)).toEqual(['scores', 'intervals', 'perExample', 'signature']);
  expect(result.scores).toEqual({ CIDEr: expect.closeTo(2.739977, 5) });
  expect(readFileSync(table, 'utf8')).toMatch(/^id,CIDEr\n1,3\.97/);
});

it('adds p-values against a second system', async () => {
  const other = file('other.csv', 'id,caption\n3,zebra\n2,zebra\n1,zebra');
  const result = JSON.parse(await score(...inputs, '--metrics', 'cider', '--against', other, '--json'));
  expect(result.pValues.CIDEr).toBeCloseTo(2 / 2 ** 3, 1);
  expect(result.against).toMatchObject({ scores: { CIDEr: 0 }, differences: result.scores });
});

it('by default computes all that the inputs allow, and marks SPICE as ours', async () => {
  expect(await score(...inputs)).toMatch(/METEOR .*\nSPICE \(our parser\) .*\n\nscale: .*\nsignature: /);
  const guided = file('guided.csv', 'image,guide,caption\na.jpg,dog,a dog\na.jpg,lawn,a dog');
  const { scores } = JSON.parse(await score('--candidates', guided, '--json'));
  expect(scores).toMatchObject({ Guide_verbatim: 0.5, Div_1: 0.5 });
});

it('says which flag a metric needs', async () => {
  await expect(score('--candidates', candidates)).rejects.toThrow(/Give --references/);
  await expect(score(...inputs, '--metrics', 'match')).rejects.toThrow('"match" needs --images FOLDER');
});
