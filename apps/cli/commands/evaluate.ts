import { type Command, Option } from 'commander';
import { variantOf } from '../../../src/core';
import { SPLITS } from '../../../src/corpus/types';
import { REFERENCES } from '../../../src/data/test-items';
import { UserError } from '../../../src/io/errors';
import { metricNames } from '../../../src/metrics/catalog';
import { readSettings } from '../../../src/stored/checkpoint';
import { parseStudy } from '../../../src/study/load';
import { runStudy } from '../../../src/study/run-study';
import { readableTable } from '../../../src/metrics/table-text';
import { wholeNumber } from '../arguments';
import { columns, printResult } from '../output';
import { type CorpusFlags, corpusKeys, corpusName, defineCorpus, defined } from '../own-corpus';
import { studyReporter } from '../study-output';

interface Flags extends CorpusFlags {
  split: string;
  references: string;
  metrics: string;
  width?: number;
  forceGuide?: boolean;
  out?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .description("caption a corpus's test examples with a model, and score the captions")
    .argument('<model>', 'a folder that train, study or saveModel made, or "shipped"');
  defineCorpus(command)
    .addOption(new Option('--split <name>', 'the examples to caption').choices([...SPLITS, 'all']).default('test'))
    .addOption(
      new Option(
        '--references <which>',
        "each example's own caption, those of its photo that hold its guide, or those with its id",
      )
        .choices(REFERENCES)
        .default('own'),
    )
    .option('--metrics <names>', 'joined by commas, as for score', 'cider,rouge,bleu')
    .option('--width <number>', "the beam's width (default: 5)", wholeNumber(1, 100))
    .option('--force-guide', 'make every caption hold its guide')
    .option('--out <folder>', 'gets the scores and the captions')
    .action(run);
}

async function run(model: string, path: string, flags: Flags): Promise<void> {
  const [{ split, references, width, forceGuide, out }, settings] = [flags, readSettings(model)];
  const rows = [{ corpus: corpusName(path), untouched: model, test: split }];
  const content = {
    ...corpusKeys(path, flags, variantOf(settings), settings),
    decoding: defined({ width, forceGuide }),
    tests: { [split]: { split: split === 'all' ? undefined : split, references } },
    tables: { evaluation: { metrics: metricNames(flags.metrics.split(',')), rows } },
  };
  const study = await parseStudy(content, { name: 'evaluate', file: 'The options of evaluate', data: '.' });
  const { tables } = await runStudy(study, { ...studyReporter(), out }).catch((error: unknown) => {
    if (error instanceof UserError && / has no usable /.test(error.message) && split !== 'all')
      error.message += ' --split all takes every example.';
    throw error;
  });
  const [scores] = tables.evaluation;
  const names = Object.keys(scores).filter((name) => `${name}_low` in scores);
  const { lines, notes } = readableTable([scores], { columns: [...names, 'words'], spread: 'interval' });
  printResult({ model, scores }, flags.json, () =>
    [
      `${scores.captions} captions of ${corpusName(path)} (${split}), with 95% intervals:`,
      columns(lines[0].map((label, at) => [label, lines[1][at]])),
      ...notes,
    ].join('\n'),
  );
}
