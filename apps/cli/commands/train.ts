import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { parse } from 'node:path';
import type { Command } from 'commander';
import { variantOf } from '../../../src/core';
import type { Columns } from '../../../src/corpus/types';
import { FOR_PHOTOS, FOR_SCENES } from '../../../src/data/dataset';
import { NO_GUIDES } from '../../../src/data/prepared';
import { writeAtomically } from '../../../src/io/atomic';
import { UserError } from '../../../src/io/errors';
import { checkpointPath, readSettings } from '../../../src/stored/checkpoint';
import { parseStudy } from '../../../src/study/load';
import { runStudy } from '../../../src/study/run-study';
import { columnsOption, numberIn } from '../arguments';
import { printResult } from '../output';
import { describeTable, studyReporter } from '../study-output';

interface Flags {
  out: string;
  variant?: string;
  from?: string;
  guides?: string;
  size?: string;
  copy?: boolean;
  epochs?: number;
  steps?: number;
  batchSize?: number;
  rate?: number;
  seed?: number;
  photos?: string;
  encoding?: string;
  columns?: Columns;
  drawSplits?: boolean;
  overwrite?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description('train one captioner on a corpus; run it again to go on after an interruption')
    .argument('<corpus>', 'a file or folder in any known format, or "scenes"')
    .requiredOption('--out <folder>', 'gets the model, its dev captions and scores, and its learning curve')
    .option('--variant <inputs>', 'any of T, G, R_GR and R_FRCNN, joined by "+" (default: T+G)')
    .option(
      '--from <model>',
      'start from this model: a folder, or "shipped"; its size and features hold, and --variant may add inputs',
    )
    .option(
      '--guides <source>',
      "salient, entity, nouns, any, given, object, detector, labeller or none (default: the corpus's own, else salient)",
    )
    .option('--size <name>', 'tiny, small or paper (default: small; for scenes, tiny)')
    .option('--copy', 'add the copy mechanism, so that unseen guides can be said')
    .option('--epochs <number>', 'passes over the training examples (default: 6)', numberIn)
    .option('--steps <number>', 'the length of the run, in place of --epochs', numberIn)
    .option('--batch-size <number>', '(default: 64)', numberIn)
    .option('--rate <number>', "AdamW's highest learning rate (default: 0.002; with --from, 0.0005)", numberIn)
    .option('--seed <number>', '(default: 1)', numberIn)
    .option('--photos <folder>', 'the photos, if they are not beside the captions')
    .option('--encoding <name>', 'the encoding of text that is not Unicode, such as windows-1252')
    .addOption(columnsOption())
    .option('--draw-splits', 'draw train, dev and test by photo, whatever splits the corpus has')
    .option('--overwrite', 'replace a model that --out already holds')
    .action(run);
}

const FINE_TUNING = { rate: 5e-4 };

const defined = (settings: object): object =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));

async function run(path: string, flags: Flags): Promise<void> {
  const { out, from, size, copy, epochs, steps, batchSize, rate, seed, photos, encoding, columns } = flags;
  if (existsSync(checkpointPath(out)) && !flags.overwrite)
    throw new UserError(`${out} already holds a model. Choose another --out, or pass --overwrite.`);
  const scenes = path === 'scenes' && !existsSync(path) ? FOR_SCENES : undefined;
  const start = from === undefined ? undefined : readSettings(from);
  if (start && (size || copy))
    throw new UserError('With --from, the size and the copy mechanism are those of that model.');
  const variant = flags.variant ?? (start ? variantOf(start) : 'T+G');
  const guides = flags.guides ?? (/\bT\b/.test(variant) ? undefined : NO_GUIDES);
  const name = parse(path).name || 'corpus';
  const corpus = scenes
    ? { scenes: 'sentences' }
    : { path, photos, encoding, columns, splits: flags.drawSplits ? 'draw' : 'own' };
  const content = {
    corpora: { [name]: { ...corpus, guides } },
    features: {
      ...(scenes?.features ?? { ...FOR_PHOTOS.features, R_FRCNN: 'detr-backbone' }),
      ...Object.fromEntries(start?.images.map(({ name, feature }) => [name, feature]) ?? []),
    },
    labellers: scenes?.labellers,
    model: defined({ size: size ?? (scenes && 'tiny'), copy, from }),
    training: {
      ...(start && FINE_TUNING),
      ...defined({ epochs, steps, batchSize, rate, seed }),
    },
    tables: { scores: { metrics: ['cider', 'rouge'], rows: [{ corpus: name, variant }] } },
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
