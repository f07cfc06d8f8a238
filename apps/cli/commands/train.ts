import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { variantOf } from '../../../src/core';
import { writeAtomically } from '../../../src/io/atomic';
import { UserError } from '../../../src/io/errors';
import { checkpointPath, readSettings } from '../../../src/stored/checkpoint';
import { parseStudy } from '../../../src/study/load';
import { runStudy } from '../../../src/study/run-study';
import { numberIn } from '../arguments';
import { printResult } from '../output';
import { type CorpusFlags, corpusKeys, corpusName, defineCorpus, defined, isScenes } from '../own-corpus';
import { describeTable, studyReporter } from '../study-output';

interface Flags extends CorpusFlags {
  out: string;
  variant?: string;
  from?: string;
  size?: string;
  copy?: boolean;
  epochs?: number;
  steps?: number;
  batchSize?: number;
  rate?: number;
  seed?: number;
  overwrite?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  defineCorpus(command)
    .description('train one captioner on a corpus; run it again to go on after an interruption')
    .requiredOption('--out <folder>', 'gets the model, its captions and scores on dev and test, and its learning curve')
    .option('--variant <inputs>', 'any of T, G, R_GR and R_FRCNN, joined by "+" (default: T+G)')
    .option(
      '--from <model>',
      'start from this model: a folder, "shipped", "pretrained" or "prompted"; its size and features hold, and --variant may add inputs',
    )
    .option('--size <name>', 'tiny, small or paper (default: small; for scenes, tiny)')
    .option('--copy', 'add the copy mechanism, so that unseen guides can be said')
    .option('--epochs <number>', 'passes over the training examples (default: 6)', numberIn)
    .option('--steps <number>', 'the length of the run, in place of --epochs', numberIn)
    .option('--batch-size <number>', '(default: 64)', numberIn)
    .option('--rate <number>', "AdamW's highest learning rate (default: 0.002; with --from, 0.0005)", numberIn)
    .option('--seed <number>', '(default: 1)', numberIn)
    .option('--overwrite', 'replace a model that --out already holds')
    .action(run);
}

const FINE_TUNING = { rate: 5e-4 };

async function run(path: string, flags: Flags): Promise<void> {
  const { out, from, size, copy, epochs, steps, batchSize, rate, seed } = flags;
  if (existsSync(checkpointPath(out)) && !flags.overwrite)
    throw new UserError(`${out} already holds a model. Choose another --out, or pass --overwrite.`);
  const start = from === undefined ? undefined : readSettings(from);
  if (start && (size || copy))
    throw new UserError('With --from, the size and the copy mechanism are those of that model.');
  const variant = flags.variant ?? (start ? variantOf(start) : 'T+G');
  const content = {
    ...corpusKeys(path, flags, variant, start),
    model: defined({ size: size ?? (isScenes(path) ? 'tiny' : undefined), copy, from }),
    training: {
      ...(start && FINE_TUNING),
      ...defined({ epochs, steps, batchSize, rate, seed }),
    },
    tables: { scores: { metrics: ['cider', 'rouge'], beside: 'test', rows: [{ corpus: corpusName(path), variant }] } },
  };
  const study = await parseStudy(content, { name: 'train', file: 'The options of train', data: '.' });
  const { tables, runs } = await runStudy(study, { ...studyReporter(), out });
  if (runs.length === 0)
    throw new UserError(`--variant "${variant}" trains nothing. Name the model's inputs, as in T+G.`);
  await writeAtomically(checkpointPath(out), await readFile(checkpointPath(runs[0].folder)));
  printResult(
    { model: out, scores: tables.scores[0] },
    flags.json,
    () => `${describeTable(tables.scores)}\n\nThe model is in ${out}.`,
  );
}
