import { type Command, InvalidArgumentError } from 'commander';
import { UserError } from '../../../src/io/errors';
import { CATALOG, METRIC_NAMES, metricNames, type Need, scoreLabel } from '../../../src/metrics/catalog';
import { type JoinOptions, readDocuments, readSystems } from '../../../src/metrics/join';
import { withObjects, withPhotos } from '../../../src/metrics/photo-files';
import type { Interval } from '../../../src/metrics/resampling';
import {
  captionStatistics,
  compareStatistics,
  type Comparison,
  type MetricName,
  type ScoredCaption,
  type ScoreOptions,
  type Scores,
  summarizeStatistics,
} from '../../../src/metrics/score';
import { columnsIn, columnsOption } from '../arguments';
import { columns, note, printResult } from '../output';
import { progressReporter } from '../progress';

interface Flags extends Pick<JoinOptions, 'columns' | 'referenceColumns'> {
  candidates: string;
  references?: string;
  against?: string;
  metrics?: string;
  images?: string;
  objects?: string;
  frequencies?: string;
  meteorParaphrases?: string;
  overlap?: boolean;
  resamples: number;
  seed: number;
  encoding?: string;
  perExample?: string;
  json?: boolean;
}

interface Result extends Scores {
  pValues?: Comparison['pValues'];
  against?: Pick<Scores, 'scores'> & Omit<Comparison, 'pValues'>;
}

const SUPPLIED_BY: Record<Need, string> = {
  references: '--references FILE',
  photo: '--images FOLDER',
  objects: '--objects FILE',
  guide: 'a "guide" column in the candidates or the references',
};

export function define(command: Command): void {
  command
    .description('score captions, with 95% intervals and a paired test')
    .requiredOption('--candidates <file>', 'the captions to score, in any known format')
    .option('--references <file>', 'a file or folder in any known format')
    .option('--metrics <names>', `any of ${METRIC_NAMES.join(',')} (default: all that the inputs allow)`)
    .option('--against <file>', "a second system's captions, for the paired test")
    .option('--images <folder>', 'the photos, for match')
    .option('--objects <file>', 'class boxes as COCO instances, for chair')
    .option('--frequencies <file>', "references from which to take CIDEr's document frequencies")
    .option('--meteor-paraphrases <file>', "METEOR's paraphrase table (paraphrase-en.gz)")
    .option('--overlap', 'score only the ids that every file has')
    .option('--resamples <count>', 'draws for the intervals and the test; 0 for no intervals', wholeNumber, 1000)
    .option('--seed <number>', 'the seed of those draws', wholeNumber, 0)
    .option('--encoding <name>', 'the encoding of caption files that are not Unicode, such as windows-1252')
    .addOption(columnsOption())
    .option('--reference-columns <role=name,…>', 'the same, for the references alone', columnsIn)
    .option('--per-example <file>', "also write each example's scores as CSV")
    .action(run);
}

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 0 or more.');
  return Number(text);
}

async function run(flags: Flags): Promise<void> {
  const onWarning = (message: string): void => note(`warning: ${message}`);
  const paths = flags.against === undefined ? [flags.candidates] : [flags.candidates, flags.against];
  const systems = await readSystems(paths, { ...flags, onWarning });
  const metrics = chooseMetrics(flags, systems);
  const options: ScoreOptions = {
    metrics,
    meteorParaphrases: flags.meteorParaphrases,
    documents: flags.frequencies === undefined ? undefined : await readDocuments(flags.frequencies, flags),
    imageMatch: async (pairs) =>
      (await import('../../../src/vision/match.js')).imageMatch(pairs, { onProgress: progressReporter() }),
  };
  const statistics = [];
  for (const [index, system] of systems.entries()) {
    let captions = system;
    if (metrics.includes('match')) captions = withPhotos(captions, flags.images!);
    if (metrics.includes('chair')) captions = await withObjects(captions, flags.objects!);
    const warnOfFile = (message: string): void => onWarning(`${paths[index]}: ${message}`);
    statistics.push(await captionStatistics(captions, { ...options, onWarning: warnOfFile }));
  }

  const [ours, theirs] = statistics;
  const result: Result = await summarizeStatistics(ours, flags);
  if (theirs) {
    const { pValues, ...differences } = await compareStatistics(ours, theirs, {
      resamples: flags.resamples,
      seed: flags.seed,
    });
    const { scores } = await summarizeStatistics(theirs, { resamples: 0 });
    Object.assign(result, { pValues, against: { scores, ...differences } });
  }
  printResult(result, flags.json, () => describe(result));
  if (flags.perExample !== undefined) {
    const rows = ours.ids.map((id) => ({ id, ...result.perExample[id] }));
    await (await import('../../../src/io/csv.js')).writeCsv(flags.perExample, rows);
  }
}

function chooseMetrics(flags: Flags, systems: ScoredCaption[][]): MetricName[] {
  const given: Record<Need, boolean> = {
    references: flags.references !== undefined,
    photo: flags.images !== undefined,
    objects: flags.objects !== undefined,
    guide: systems.every((system) => system.some(({ guide }) => guide !== undefined)),
  };
  const lacking = (name: MetricName): Need | undefined => CATALOG[name].needs.find((need) => !given[need]);
  if (flags.metrics !== undefined) {
    const asked = metricNames(flags.metrics.split(','));
    const unmet = asked.find(lacking);
    if (unmet) throw new UserError(`The metric "${unmet}" needs ${SUPPLIED_BY[lacking(unmet)!]}.`);
    return asked;
  }
  const photosRepeat = new Set(systems[0].map(({ id, image }) => image ?? id)).size < systems[0].length;
  const possible = METRIC_NAMES.filter((name) => !lacking(name) && (name !== 'diversity' || photosRepeat));
  if (possible.length === 0) throw new UserError('Give --references FILE, or --images FOLDER for image match.');
  return possible;
}

function describe({ scores, intervals, signature, pValues, against }: Result): string {
  const span = (interval?: Interval): string => interval?.map((end) => end.toFixed(4)).join(' to ') ?? '-';
  const compared = (name: string): string[] =>
    against && pValues
      ? [
          against.scores[name].toFixed(4),
          against.differences[name].toFixed(4),
          span(against.differenceIntervals[name]),
          pValues[name].toPrecision(2),
        ]
      : [];
  const header = [
    'metric',
    'score',
    '95% interval',
    ...(against ? ['against', 'difference', '95% interval', 'p'] : []),
  ];
  const rows = Object.entries(scores).map(([name, score]) => [
    scoreLabel(name),
    score.toFixed(4),
    span(intervals[name]),
    ...compared(name),
  ]);
  const scale = "scale: pycocoevalcap's, 0 to 1 (CIDEr 0 to 10). Papers usually print these scores times 100";
  const asInPapers = ['Bleu_4', 'CIDEr']
    .filter((name) => name in scores)
    .map((name) => `${name} ${(100 * scores[name]).toFixed(1)}`);
  const examples = asInPapers.length > 0 ? `: ${asInPapers.join(', ')}` : '';
  return `${columns([header, ...rows])}\n\n${scale}${examples}.\nsignature: ${signature}`;
}
