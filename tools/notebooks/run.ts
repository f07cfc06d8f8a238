/** `npm run notebooks` */
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { packagePath } from '../../src/io/paths';
import { runScript } from '../script';
import { findNotebooks, runNotebooks, type RunOptions } from './runner';

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

const command = new Command('npm run notebooks --')
  .description('Run notebooks without Jupyter, and write an HTML report.')
  .argument('[notebooks...]', 'paths, or parts of names in notebooks/ (default: all)')
  .addOption(
    new Option('--quick', 'train for a few steps, only to see that every cell runs').conflicts(['study', 'write']),
  )
  .option('--jobs <count>', 'how many notebooks run at once', count, Math.min(2, availableParallelism()))
  .option('--study <name>', "overrides what a notebook's notebookStudy() picks")
  .option('--data <folder>', "the folder that holds the study's corpora")
  .option('--out <folder>', 'where the report and the executed copies go', packagePath('report'))
  .option('--write', 'also save the outputs into the notebooks themselves')
  .option('--pictures <folder>', 'also save each figure there, as a PNG file')
  .option('--no-solutions', 'leave out the solutions of the exercises')
  .action(async (names: string[], { quick, ...options }: RunOptions & { quick?: boolean }) => {
    console.log(await runNotebooks(findNotebooks(names), quick ? { ...options, study: 'scenes-smoke' } : options));
  });

runScript(() => command.parseAsync());
