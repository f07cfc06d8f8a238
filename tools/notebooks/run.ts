/** `npm run notebooks` */
import { Command } from 'commander';
import { packagePath } from '../../src/io/paths';
import { runScript } from '../script';
import { findNotebooks, runNotebooks, type RunOptions } from './runner';

const command = new Command('npm run notebooks --')
  .description('Run notebooks without Jupyter, and write an HTML report.')
  .argument('[notebooks...]', 'paths, or parts of names in notebooks/ (default: all)')
  .option(
    '--study <name>',
    "scenes, scenes-smoke, photos or a study file (default: scenes; with --write, each notebook's own)",
  )
  .option('--data <folder>', "the folder that holds the study's corpora")
  .option('--out <folder>', 'where the report and the executed copies go', packagePath('report'))
  .option('--write', 'also save the outputs into the notebooks themselves')
  .option('--pictures <folder>', 'also save each figure there, as a PNG file')
  .option('--no-solutions', 'leave out the solutions of the exercises')
  .action(async (names: string[], options: RunOptions) => {
    const study = options.study ?? (options.write ? undefined : 'scenes');
    console.log(await runNotebooks(findNotebooks(names), { ...options, study }));
  });

runScript(() => command.parseAsync());
