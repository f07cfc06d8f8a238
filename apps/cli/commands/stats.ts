import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { openCorpus } from '../../../src/corpus/open';
import { paperTables } from '../../../src/corpus/paper';
import { describeFindings } from '../../../src/corpus/report';
import { scenes } from '../../../src/corpus/scenes';
import {
  type CorpusCounts,
  type CorpusStatistics,
  countCorpus,
  rankGuides,
  statisticsOf,
} from '../../../src/corpus/statistics';
import type { CorpusOptions } from '../../../src/corpus/types';
import { columnsOption } from '../arguments';
import { columns, note, printResult } from '../output';

export function define(command: Command): void {
  command
    .description("count a corpus's photos, guides and tokens, and measure the entropy of its guides")
    .argument('<corpus>', 'a file or folder in any known format, or "scenes"')
    .option('--encoding <name>', 'the encoding of text that is not Unicode, such as windows-1252')
    .addOption(columnsOption())
    .action(async (path: string, { json, ...options }: CorpusOptions & { json?: boolean }) => {
      const isScenes = path === 'scenes' && !existsSync(path);
      const corpus = isScenes ? scenes('sentences') : await openCorpus(path, { ...options, splits: 'undrawn' });
      const counts = await countCorpus(corpus, {
        onProgress: (examples) => note(`${whole(examples)} examples so far`),
      });
      note(`${corpus.name} (${isScenes ? 'synthetic' : corpus.format}): ${describeGuides(counts)}`);
      describeFindings(corpus.report()).forEach(note);
      const statistics = statisticsOf(counts);
      printResult(statistics, json, () => describe(statistics, counts));
    });
}

function whole(count: number): string {
  return count.toLocaleString('en-US');
}

function describeGuides({ examples, withOwnGuide, withoutGuide }: CorpusCounts): string {
  const kinds = {
    'with their own guide': withOwnGuide,
    'with the salient guide of their caption': examples - withOwnGuide - withoutGuide,
    'with no guide, since their caption has no noun': withoutGuide,
  };
  const present = Object.entries(kinds).filter(([, count]) => count > 0);
  return [`read ${whole(examples)} examples`, ...present.map(([kind, count]) => `${whole(count)} ${kind}`)].join('; ');
}

function describe(ours: CorpusStatistics, { guides }: CorpusCounts): string {
  const { table1, table2, guideEntropy } = paperTables();
  const paper = (['CC', 'VG'] as const).map((name) => ({
    ...table1[name],
    guideLengths: table2[name],
    guideEntropy: guideEntropy[name],
  }));
  const row = (name: string, cell: (each: CorpusStatistics) => string): string[] => [
    name,
    ...[ours, ...paper].map(cell),
  ];
  const table = columns([
    ['', 'this corpus', 'paper: CC', 'paper: VG'],
    row('images', ({ images }) => whole(images)),
    row('examples', ({ examples }) => whole(examples)),
    row('unique guides', ({ uniqueGuides }) => whole(uniqueGuides)),
    row('unique tokens', ({ uniqueTokens }) => whole(uniqueTokens)),
    row('guide entropy H(T)', (each) => `${each.guideEntropy.toFixed(1)} bits`),
    ...['1 token', '2 tokens', '3 or more'].map((length, index) =>
      row(`guides of ${length}`, ({ guideLengths }) => `${(100 * guideLengths[index]).toFixed(1)}%`),
    ),
  ]);
  const commonest = rankGuides(guides)
    .slice(0, 8)
    .map(([guide, count]) => `${JSON.stringify(guide)} ${whole(count)}`);
  return `${table}\n\nCommonest guides: ${commonest.join(', ')}\nEntropy grows with the sample: compare corpora at equal size.`;
}
