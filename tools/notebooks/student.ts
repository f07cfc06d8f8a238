/** `npm run student` */
import { Command } from 'commander';
import { packagePath } from '../../src/io/paths';
import { runScript } from '../script';
import { findNotebooks } from './runner';
import { writeStudentEdition } from './student-edition';

const command = new Command('npm run student --')
  .description('Write copies of the notebooks that hold no solution.')
  .argument('[notebooks...]', 'paths, or parts of names in notebooks/ (default: all)')
  .option('--out <folder>', 'where the copies go; they run from any folder beside dist/', packagePath('student'))
  .action(async (names: string[], { out }: { out: string }) => {
    await writeStudentEdition(findNotebooks(names), out);
    console.log(out);
  });

runScript(() => command.parseAsync());
