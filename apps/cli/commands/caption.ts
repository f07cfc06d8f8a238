import type { Command } from 'commander';
import { type Captioner, type GuidedCaption, loadCaptioner } from '../../../src/captioning/captioner';
import { UNLIKELY } from '../../../src/captioning/guide-check';
import { type Decoding, DEFAULT_SEARCH } from '../../../src/core';
import { UserError } from '../../../src/io/errors';
import { groupByImage } from '../../../src/metrics/metric';
import { columnsOption, numberIn, repeated, wholeNumber } from '../arguments';
import { columns, note, printResult } from '../output';
import { type PairFlags, type PhotoAndGuide, pairsOf } from '../pairs';
import { progressReporter } from '../progress';

interface Flags extends PairFlags {
  model?: string;
  suggest?: boolean;
  checkGuide?: boolean;
  forceGuide?: boolean;
  blockRepeats?: number;
  sample?: number;
  temperature?: number;
  topK?: number;
  topP?: number;
  width: number;
  best?: number;
  json?: boolean;
}

interface Pair extends PhotoAndGuide {
  results?: (GuidedCaption & { present?: number | null })[];
}

const countIn = wholeNumber(1, 999);
const percent = (share?: number | null): string => (typeof share === 'number' ? `${Math.round(100 * share)}%` : '');

export function define(command: Command): void {
  command
    .description('caption photos, each once for every guide')
    .argument('[photos...]', 'photos, or folders of photos')
    .option(
      '--model <folder>',
      'shipped (the default), pretrained, prompted, or a folder that train, study or saveModel made',
    )
    .option('--guide <text>', 'what the caption should be about; may be repeated', repeated)
    .option('--suggest', 'also take as guides what the detector and the labeller see')
    .option('--check-guide', 'give the probability that each guide is in the photo, and warn when it is low')
    .option('--force-guide', 'guarantee the guide in the caption, as whole words')
    .option('--block-repeats <n>', 'let no run of n subtokens occur twice', countIn)
    .option('--sample <seed>', 'draw the caption at random, in place of searching for the best', numberIn)
    .option('--temperature <number>', 'of that draw: lower is safer (default: 1)', numberIn)
    .option('--top-k <number>', 'draw only among this many of the likeliest subtokens', wholeNumber(1, 1e6))
    .option('--top-p <share>', 'draw only among the likeliest subtokens that together have this probability', numberIn)
    .option('--pairs <table>', 'a table with the columns "image" and "guide"')
    .option('--photos <folder>', "where the table's paths start from (default: the table's folder, else this one)")
    .option('--encoding <name>', "the table's encoding, if it is not Unicode")
    .addOption(columnsOption())
    .option('--width <number>', 'the width of the beam', countIn, DEFAULT_SEARCH.width)
    .option('--best <number>', 'also give this many of the best captions, with their scores', countIn)
    .action(run);
}

/** Each photo is read once, however many guides it has. A photo or a guide that is refused is named, and the others go on. */
async function captionAll(captioner: Captioner, pairs: Pair[], decoding: Decoding, flags: Flags): Promise<void> {
  const { suggest, checkGuide } = flags;
  const byPhoto = groupByImage(pairs.map(({ path }) => path)).map((places) => places.map((place) => pairs[place]));
  const [progress, told] = [progressReporter(), new Set<string>()];
  for (const [index, own] of byPhoto.entries()) {
    for (const pair of own)
      try {
        const offered =
          suggest && pair === own.at(-1) ? (await captioner.suggest(pair.path)).map(({ guide }) => guide) : [];
        const guides = [pair.guide, ...offered.filter((guide) => own.every((other) => other.guide !== guide))];
        const results = await captioner.caption(pair.path, guides, decoding);
        const present = checkGuide ? await captioner.checkGuides(pair.path, guides) : [];
        pair.results = results.map((result, place) => ({ ...result, present: present[place] }));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        if (!told.has(error.message)) note(`error: ${error.message}`);
        told.add(error.message);
        process.exitCode = 1;
      }
    progress(index + 1, byPhoto.length, 'photos');
  }
}

async function run(photos: string[], flags: Flags): Promise<void> {
  const { forceGuide, blockRepeats: noRepeat, sample: seed, temperature, topK, topP, best: count = 0 } = flags;
  if ((temperature ?? topK ?? topP) !== undefined && seed === undefined)
    throw new UserError('--temperature, --top-k and --top-p need --sample.');
  const pairs: Pair[] = await pairsOf(photos, flags);
  const captioner = await loadCaptioner(flags.model);
  if (!captioner.guided && !forceGuide && (flags.suggest || pairs.some(({ guide }) => guide.trim())))
    note(`warning: ${flags.model} was trained without guides, and ignores them.`);
  const sample = seed === undefined ? undefined : { seed, temperature, topK, topP };
  await captionAll(captioner, pairs, { width: Math.max(flags.width, count), forceGuide, noRepeat, sample }, flags);

  const captions = pairs.flatMap(({ image, results = [] }) =>
    results.map(({ guide, caption, present, best }) => {
      if (!best[0].finished) note(`warning: the caption of ${image} for "${guide}" was cut off before it ended.`);
      if ((present ?? 1) < UNLIKELY)
        note(`warning: "${guide}" is probably not in ${image} (${percent(present)}), so its caption may be invented.`);
      return { image, guide, caption, present, best: count ? best.slice(0, count) : undefined };
    }),
  );
  const rows = captions.flatMap(({ image, guide, caption, present, best }) => {
    const start = [image, guide, ...(flags.checkGuide ? [percent(present)] : [])];
    return best?.map(({ text, score }) => [...start, score.toFixed(3), text]) ?? [[...start, caption]];
  });
  printResult(captions, flags.json, () => columns(rows));
}
