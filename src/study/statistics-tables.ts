/** The paper's Tables 1 to 3, on the training split of a study's corpora. */
import { guideSource } from '../corpus/guides';
import { countCorpus, coverage, statisticsOf } from '../corpus/statistics';
import { openStudyCorpus } from './corpora';
import { labelKindOf } from './prepared';
import type { Cells } from './table-files';
import { testItems } from './test-items';
import { NO_GUIDES } from './types';
import type { Workspace } from './workspace';

export async function statisticsTables(workspace: Workspace): Promise<Record<string, Cells[]>> {
  const { study } = workspace;
  const [sizes, lengths, seen]: Cells[][] = [[], [], []];
  for (const corpus of study.statistics?.corpora ?? []) {
    const { guides = NO_GUIDES } = study.corpora[corpus];
    const source = guides === NO_GUIDES || labelKindOf(guides) ? undefined : guideSource(guides);
    const counts = await countCorpus(await openStudyCorpus(study, corpus), { split: 'train', source });
    const {
      guideLengths: [one, two, more],
      ...size
    } = statisticsOf(counts);
    sizes.push({ corpus, ...size });
    lengths.push({ corpus, one, two, more });
    for (const test of study.statistics?.tests ?? []) {
      const items = await testItems(await workspace.corpus(study.tests[test].corpus as string), study.tests[test]);
      seen.push({
        test,
        corpus,
        ...coverage(
          items.map(({ guide }) => guide),
          counts,
        ),
      });
    }
  }
  return Object.fromEntries(
    [sizes, lengths, seen].flatMap((rows, index) => (rows.length > 0 ? [[`table-${index + 1}`, rows]] : [])),
  );
}
