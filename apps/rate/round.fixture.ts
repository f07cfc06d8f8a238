import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { samplePhotos } from '../../src/corpus/samples';
import { cli } from '../cli/cli.fixture';

export const MARKUP = '<img src=x onerror="document.title=1"></script><b>a cat</b>';

/** Two systems on two photos, with one caption in common. */
const TWO_SYSTEMS = {
  'first.csv': `image,guide,caption\ncat.jpg,cat,"${MARKUP.replaceAll('"', '""')}"\ncoffee.jpg,cup,a cup of coffee on a saucer\n`,
  'second.csv': 'image,guide,caption\ncat.jpg,cat,=1+1\ncoffee.jpg,cup,a cup of coffee on a saucer\n',
};

/** A round with a system for each of the tables, and what `rate new` said. */
export async function smallRound(tables = TWO_SYSTEMS) {
  const { cat, coffee } = samplePhotos();
  const folder = temporaryFolder({ 'cat.jpg': cat.photo, 'coffee.jpg': coffee.photo, 'secret.txt': 'mine', ...tables });
  const round = join(folder, 'round');
  const captions = Object.keys(tables).flatMap((name) => ['--captions', join(folder, name)]);
  const { stdout, stderr } = await cli('rate', 'new', round, ...captions, '--photos', folder, '--json');
  const plan = JSON.parse(readFileSync(join(round, 'round.json'), 'utf8'));
  return { folder, round, counts: JSON.parse(stdout), warnings: stderr, ...plan };
}
