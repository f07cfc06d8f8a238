import { join } from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../../src/io/errors';
import { loadStudy } from '../../../src/study/load';
import { writeTable } from '../../../src/study/table-files';
import { serve } from '../../loopback';
import { readAnswers } from '../../rate/answers';
import { exportRound, writeRatings } from '../../rate/export';
import { mergeAnswers } from '../../rate/merge';
import { itemsFor, openRound, planRound, writeRound } from '../../rate/round';
import { ratingRoutes } from '../../rate/routes';
import { fillTables, type Progress, roundProgress, roundScores } from '../../rate/scores';
import { doubtsAbout, systemsOfFiles, systemsOfStudy } from '../../rate/systems';
import { columnsOption, numberIn, repeated, wholeNumber } from '../arguments';
import { columns, note, printResult } from '../output';
import { describeTable } from '../study-output';

interface NewFlags {
  study?: string;
  data?: string;
  results?: string;
  table?: string[];
  system?: string[];
  captions?: string[];
  photos?: string;
  encoding?: string;
  sample: number;
  seed: number;
  raters: string;
  dryRun?: boolean;
}

const NOTES_SHOWN = 20;

function noteSome(kind: 'error' | 'warning', messages: string[]): void {
  for (const message of messages.slice(0, NOTES_SHOWN)) note(`${kind}: ${message}`);
  if (messages.length > NOTES_SHOWN) note(`${kind}: and ${messages.length - NOTES_SHOWN} more`);
}

function describeProgress({ wanted, missing, raters }: Progress): string {
  const rows = raters.map(({ rater, ratings, done, wanted: own }) => [
    `  ${rater}`,
    own === 0
      ? `${ratings}, with no items assigned`
      : `${done} of ${own}${ratings > done ? `, and ${ratings - done} of other raters' items` : ''}`,
  ]);
  const surplus = raters.reduce((sum, { ratings }) => sum + ratings, missing - wanted);
  const beyond = surplus > 0 ? `, and ${surplus} beyond the three that an item takes` : '';
  return `${wanted - missing} of ${wanted} ratings are in${beyond}.\n${columns(rows)}`;
}

export function define(rate: Command): void {
  rate.description("have people rate captions on the paper's form, and put their ratings into the tables");
  const print = (result: unknown, text: string): void => printResult(result, rate.opts().json, () => text);
  const add = (name: string, description: string): Command =>
    rate
      .command(name, { isDefault: name === 'serve' })
      .description(description)
      .argument('<round>', "the round's folder");

  add('new', 'draw the items of a round, and say how many ratings they take')
    .option('--study <name>', "rate the systems of this study's tables")
    .option('--data <folder>', "the folder that holds the study's corpora")
    .option('--results <folder>', "the study's results (default: report/NAME)")
    .option('--table <name>', 'only this table; may be repeated', repeated)
    .option('--system <name>', 'only this row, as its "system" column names it; may be repeated', repeated)
    .option('--captions <table>', 'another system: image, guide and caption; may be repeated', repeated)
    .option('--photos <folder>', "that table's photos, if there is no study and they are not beside it")
    .option('--encoding <name>', "that table's encoding, if it is not Unicode")
    .addOption(columnsOption())
    .option('--sample <photos>', 'how many photos', wholeNumber(1, 1e6), 50)
    .option('--seed <number>', 'draws the photos', numberIn, 0)
    .option('--raters <names>', 'three or more, between commas; each item gets three', 'rater-1,rater-2,rater-3')
    .option('--dry-run', 'only count')
    .action(async (folder: string, flags: NewFlags) => print(...(await makeRound(folder, flags))));

  add('serve', 'serve the form on this machine')
    .option('--port <number>', '0 takes any free one', wholeNumber(0, 65535), 8711)
    .action(async (folder: string, { port }: { port: number }) => {
      const url = await serve(ratingRoutes(folder, await openRound(folder)), port);
      print({ url }, `The form is at ${url}. Each answer is saved at once; Ctrl-C stops the server.`);
    });

  add('export', "write each rater's form as one HTML file, and the items as CSV").action(async (folder: string) => {
    const round = await openRound(folder);
    const files = await exportRound(folder, round, readAnswers(folder, round, note));
    print({ files }, files.join('\n'));
  });

  add('import', 'add the answers that an exported form saved, or a table of ratings')
    .argument('<files...>')
    .option('--replace', "take an answer that differs from the same rater's earlier one")
    .option('--encoding <name>', "the files' encoding, if it is not Unicode")
    .action(async (folder: string, files: string[], flags: { replace?: boolean; encoding?: string }) => {
      const round = await openRound(folder);
      const merged = [];
      for (const file of files) merged.push({ file, ...(await mergeAnswers(folder, round, file, flags)) });
      for (const { refused } of merged) noteSome('error', refused);
      if (merged.some(({ refused }) => refused.length > 0)) process.exitCode = 1;
      const lines = merged.map(
        ({ file, added, copies, rejected, refused }) =>
          `${file}: ${added} added; ${copies} are second copies, and not counted again; ${refused.length} refused` +
          (rejected > 0 ? `; ${rejected} were rejected by the requester, and do not count` : ''),
      );
      print(merged, [...lines, describeProgress(roundProgress(round, readAnswers(folder, round)))].join('\n'));
    });

  add('tables', "score each system, and write scores.csv and ratings.csv in the round's folder")
    .option('--results <folder>', "also fill the human columns of the tables in this study's results")
    .option('--replace', 'fill them even where they have scores from more ratings than this unfinished round')
    .action(async (folder: string, { results, replace }: { results?: string; replace?: boolean }) => {
      const round = await openRound(folder);
      const answers = readAnswers(folder, round, note);
      const [scores, progress] = [roundScores(round, answers), roundProgress(round, answers)];
      await writeTable(folder, 'scores', scores);
      await writeRatings(folder, round, answers);
      if (results !== undefined) await fillTables(results, scores, replace);
      print(
        { ratings: answers.length, ...progress, scores },
        `${describeTable(scores)}\n\n${describeProgress(progress)}`,
      );
    });
}

async function makeRound(folder: string, flags: NewFlags): Promise<[object, string]> {
  const study = flags.study === undefined ? undefined : await loadStudy(flags.study, { data: flags.data });
  const systems = study ? await systemsOfStudy(study, flags.results ?? join('report', study.name), flags) : [];
  systems.push(...(await systemsOfFiles(flags.captions ?? [], flags)));
  if (systems.length === 0) throw new UserError('There is nothing to rate. Give --study, --captions, or both.');
  const round = planRound(systems, {
    photos: flags.sample,
    seed: flags.seed,
    raters: flags.raters.split(',').map((name) => name.trim()),
  });
  noteSome('warning', doubtsAbout(systems));
  if (!flags.dryRun) await writeRound(folder, round, systems[0]);
  const counts = {
    systems: systems.length,
    photos: new Set(round.items.map(({ image }) => image)).size,
    captions: round.systems.flatMap(({ items }) => items).length,
    items: round.items.length,
    ratings: round.items.flatMap(({ raters }) => raters).length,
    perRater: Math.max(...round.raters.map((rater) => itemsFor(round, rater).length)),
  };
  return [
    counts,
    `${counts.systems} systems gave ${counts.captions} captions on ${counts.photos} photos, of which ${counts.items} differ.\n` +
      `That is ${counts.ratings} ratings: up to ${counts.perRater} for each of ${round.raters.length} raters.`,
  ];
}
