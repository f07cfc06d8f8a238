import { Argument, type Command } from 'commander';
import { preparePhotos } from '../../../src/corpus/prepare';
import { note, printResult } from '../output';

export function define(command: Command): void {
  command
    .description("build a study's folder of corpora from their official downloads")
    .addArgument(new Argument('<study>').choices(['photos']))
    .requiredOption('--from <folder>', 'the folder that holds the downloads, zipped or unpacked')
    .option('--out <folder>', 'where the corpora go', 'data/corpora')
    .action(async (_: string, { from, out, json }: { from: string; out: string; json?: boolean }) => {
      const prepared = await preparePhotos(from, out, { onProgress: note });
      const { flickr8kPhotos, cocoPhotos, phrases, photosWithoutEntities } = prepared;
      printResult(prepared, json, () =>
        [
          `Flickr8k: ${flickr8kPhotos} photos. COCO: ${cocoPhotos} photos.`,
          `Flickr30k Entities: ${phrases} phrases; it has no annotations for ${photosWithoutEntities} of the photos.`,
          `Next: guided-captioning study photos --data "${out}"`,
        ].join('\n'),
      );
    });
}
