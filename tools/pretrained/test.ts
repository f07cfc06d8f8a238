/** The models `pretrained` and `prompted` on COCO's validation photos, with any noun as the guide. */
import { join } from 'node:path';
import { Command } from 'commander';
import { numberIn } from '../../apps/cli/arguments';
import {
  captionStatistics,
  compareStatistics,
  dataset,
  loadModel,
  type ScoredCaption,
  type Statistics,
} from '../../src';
import { outsideCaptions } from '../../src/data/outside-captions';
import { samplePlace } from '../../src/data/prepared';
import { scoreCells } from '../../src/figures/score-cells';
import { withObjects } from '../../src/metrics/photo-files';
import { summarizeStatistics } from '../../src/metrics/score';
import { type Cells, writeTable } from '../../src/study/table-files';
import { runScript } from '../script';
import { captionsOf, OUT } from './captions';

const METRICS = ['cider', 'cider-beyond', 'guide', 'chair'];

async function run(data: string, { share, against }: { share: number; against: string }): Promise<void> {
  const annotations = (name: string): string => join(data, 'coco', 'annotations', `${name}_val2014.json`);
  const { dev: items } = await dataset(annotations('captions'), {
    guides: 'nouns',
    references: 'holding',
    features: {},
    sample: share,
  });
  // In the order in which a growing share takes them in, so that the captions of a smaller one are found again.
  const test = items.with([...items].sort((a, b) => samplePlace(a) - samplePlace(b)));
  const [tuned, prompted] = [await loadModel('pretrained'), await loadModel('prompted')];
  const own = await captionsOf(tuned, test);
  const theirs = await outsideCaptions(against, [...test]);
  const systems: Record<string, ScoredCaption[]> = {
    against: own.map((item, place) => ({ ...item, caption: theirs[place] })),
    prompted: await captionsOf(prompted, test),
    pretrained: own,
    'pretrained-forced': await captionsOf(tuned, test, { forceGuide: true }),
  };
  const rows: Cells[] = [];
  let first: Statistics | undefined;
  for (const [system, captions] of Object.entries(systems)) {
    const statistics = await captionStatistics(await withObjects(captions, annotations('instances')), {
      metrics: METRICS,
    });
    const { differences, differenceIntervals } = await compareStatistics(statistics, (first ??= statistics));
    const [gain_low, gain_high] = differenceIntervals.CIDEr;
    rows.push({
      system,
      photos: captions.length,
      ...scoreCells(await summarizeStatistics(statistics)),
      gain: differences.CIDEr,
      gain_low,
      gain_high,
    });
    await writeTable(
      OUT,
      join('captions', system),
      captions.map(({ image, guide, caption }) => ({ image, guide, caption })),
    );
  }
  await writeTable(OUT, 'test', rows);
  console.table(rows, ['system', 'photos', 'CIDEr', 'gain', 'Guide_verbatim', 'CHAIR_s']);
}

const command = new Command('node dist/tools/pretrained/test.js')
  .description('Score the pretrained models on COCO. What has been extracted and captioned is kept for the next call.')
  .argument('<data>', 'the folder that holds coco/')
  .requiredOption('--against <table>', "another system's captions of the same items, for a paired test")
  .option('--share <share>', 'of the photos; a larger share holds those of a smaller one', numberIn, 1)
  .action(run);

runScript(() => command.parseAsync());
