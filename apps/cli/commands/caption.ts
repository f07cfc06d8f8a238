import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { type Captioner, type GuidedCaption, loadCaptioner } from '../../../src/captioning/captioner';
import { UserError } from '../../../src/io/errors';
import { readTable } from '../../../src/io/tables';
import { DEFAULT_SEARCH } from '../../../src/model/beam-search';
import { columns, note, printResult } from '../output';
import { progressReporter } from '../progress';

interface Flags {
  model: string;
  guide?: string[];
  pairs?: string;
  photos?: string;
  encoding?: string;
  width: number;
  best?: number;
  json?: boolean;
}

interface Pair {
  image: string;
  path: string;
  guide: string;
  result?: GuidedCaption;
}

function countIn(text: string): number {
  if (!/^[1-9]\d{0,2}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 999.');
  return Number(text);
}

export function define(command: Command): void {
  command
    .description('caption photos, each once for every guide')
    .argument('[photos...]')
    .requiredOption('--model <folder>', 'a model that train or study made')
    .option('--guide <text>', 'what the caption should be about; may be repeated', (guide, earlier: string[] = []) => [
      ...earlier,
      guide,
    ])
    .option('--pairs <table>', 'a table with the columns "image" and "guide"')
    .option('--photos <folder>', "where the table's paths start from (default: the table's folder, else this one)")
    .option('--encoding <name>', "the table's encoding, if it is not Unicode")
    .option('--width <number>', 'the width of the beam', countIn, DEFAULT_SEARCH.width)
    .option('--best <number>', 'also give this many of the best captions, with their scores', countIn)
    .action(run);
}

async function pairsOf(
  photos: string[],
  { guide: guides = [''], pairs: table, photos: folder, encoding }: Flags,
): Promise<Pair[]> {
  const pairs = photos.flatMap((image) => guides.map((guide) => ({ image, path: image, guide })));
  if (table !== undefined)
    for await (const { line, cells } of readTable(table, { columns: ['image', 'guide'], encoding })) {
      const { image, guide } = cells;
      if (!image) throw new UserError(`${table} line ${line}: the "image" cell is empty.`);
      const beside = resolve(folder ?? dirname(table), image);
      pairs.push({ image, guide, path: folder || existsSync(beside) ? beside : image });
    }
  if (pairs.length === 0) throw new UserError('There is nothing to caption. Name a photo, or a table with --pairs.');
  return pairs;
}

/** Each photo is read once, however many guides it has. One that cannot be read is named, and the others go on. */
async function captionAll(captioner: Captioner, pairs: Pair[], width: number): Promise<void> {
  const byPhoto = new Map<string, Pair[]>();
  for (const pair of pairs) byPhoto.set(pair.path, [...(byPhoto.get(pair.path) ?? []), pair]);
  const progress = progressReporter();
  for (const [index, [path, own]] of [...byPhoto].entries()) {
    try {
      const results = await captioner.caption(
        path,
        own.map(({ guide }) => guide),
        { width },
      );
      own.forEach((pair, place) => (pair.result = results[place]));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      note(`error: ${error.message}`);
      process.exitCode = 1;
    }
    progress(index + 1, byPhoto.size, 'photos');
  }
}

async function run(photos: string[], flags: Flags): Promise<void> {
  const pairs = await pairsOf(photos, flags);
  const captioner = await loadCaptioner(flags.model);
  if (!captioner.guided && pairs.some(({ guide }) => guide.trim()))
    note(`warning: ${flags.model} was trained without guides, and ignores them.`);
  await captionAll(captioner, pairs, Math.max(flags.width, flags.best ?? 0));

  const captions = pairs.flatMap(({ image, guide, result }) => {
    if (result?.best[0].finished === false)
      note(`warning: the caption of ${image} for "${guide}" was cut off before it ended.`);
    return result
      ? [{ image, guide, caption: result.caption, best: flags.best ? result.best.slice(0, flags.best) : undefined }]
      : [];
  });
  printResult(captions, flags.json, () =>
    columns(
      captions.flatMap(
        ({ image, guide, caption, best }) =>
          best?.map(({ text, score }) => [image, guide, score.toFixed(3), text]) ?? [[image, guide, caption]],
      ),
    ),
  );
}
