/** What this release promises to keep: the files that users store, the names that they import, the flags that they type. */
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import ts from 'typescript';
import { expect, test, vi } from 'vitest';
import { dataset, fit, loadCaptioner, loadModel } from '../src';
import { temporaryFolder } from '../src/corpus/miniatures.fixture';
import { packagePath } from '../src/io/paths';
import { readAnswers } from '../apps/rate/answers';
import { openRound } from '../apps/rate/round';
import { roundScores } from '../apps/rate/scores';
import { extractFeatures, openPhotoReader, readFeatures } from '../src/vision/extraction';

const kept = (...parts) => packagePath('tools', 'release-1', ...parts);
const photo = readFileSync(kept('scene.png'));

test('a checkpoint of release 1 opens, and captions as it did', async () => {
  const [{ caption }] = await (await loadCaptioner(kept('model'))).caption(photo, ['star']);
  expect(caption).toBe('we can see a large blue star in the top right corner');
});

test('a run that release 1 stopped goes on with its weights and its moments, as release 1 did', async () => {
  const folder = temporaryFolder();
  vi.stubEnv('GUIDED_CAPTIONING_CACHE', temporaryFolder());
  cpSync(kept('run'), folder, { recursive: true });
  const { train } = await dataset(join(folder, 'captions.csv'), { features: {} });
  const settings = { steps: 20, batchSize: 4, warmupSteps: 2, rate: 0.02, dropout: 0, weightDecay: 0, evaluations: 2 };
  const fresh = [];
  const onProgress = ({ step, earlier }) => earlier || fresh.push(step);
  const { curve } = await fit(await loadModel(folder), train, { ...settings, folder, onProgress });
  expect([fresh[0], curve.length]).toEqual([11, 20]);
  expect([10, 11, 12, 20].map((step) => curve[step - 1].loss)).toEqual(
    [3.62899, 3.50719, 3.40389, 3.02858].map((loss) => expect.closeTo(loss, 3)),
  );
});

test('a feature store of release 1 opens whole', async () => {
  const root = temporaryFolder();
  cpSync(kept('features'), root, { recursive: true });
  const names = ['scenes-global'];
  const { computed, stores, keys } = await extractFeatures({ images: ['scene'], photo: async () => photo }, names, {
    root,
  });
  expect(computed).toBe(0);
  const fresh = (await (await openPhotoReader(names)).features(photo, names))['scenes-global'];
  expect([...readFeatures(stores, names, keys.get('scene'))['scenes-global']]).toEqual(
    [...fresh].map((value) => expect.closeTo(value, 2)),
  );
});

test('a round of ratings of release 1 opens whole', async () => {
  const round = await openRound(kept('round'));
  const answers = readAnswers(kept('round'), round, (note) => expect.fail(note));
  expect(roundScores(round, answers)).toMatchObject([
    { ratings: 3, present: expect.closeTo(2 / 3), informativeness: 0.75, correctness: 1, fluency: 0.5 },
  ]);
});

const promised = (file) => readFileSync(kept(file), 'utf8').trim().split('\n');

test('the exported names, types included, include those promised', async () => {
  const names = ['index.ts', 'figures/index.ts'].flatMap((file) =>
    ts
      .createSourceFile(file, readFileSync(packagePath('src', file), 'utf8'), ts.ScriptTarget.Latest)
      .statements.flatMap(({ exportClause }) => exportClause?.elements.map(({ name }) => `${file} ${name.text}`) ?? []),
  );
  expect(promised('exports.txt').filter((name) => !names.includes(name))).toEqual([]);
});

test('the commands and flags include those promised', async () => {
  const linesOf = (command, path) => [
    [...path, ...command.registeredArguments.map((each) => `<${each.name()}>`)].join(' '),
    ...command.options.map(({ flags }) => `${path.join(' ')} ${flags}`),
    ...command.commands.flatMap((each) => linesOf(each, [...path, each.name()])),
  ];
  const lines = [];
  for (const name of /COMMANDS = \[([^\]]+)/
    .exec(readFileSync(packagePath('apps', 'cli', 'main.ts'), 'utf8'))[1]
    .match(/\w+/g)) {
    const command = new Command(name);
    (await import(join(packagePath('apps', 'cli', 'commands'), `${name}.ts`))).define(command);
    lines.push(...linesOf(command, [name]));
  }
  expect(promised('flags.txt').filter((line) => !lines.includes(line))).toEqual([]);
});
