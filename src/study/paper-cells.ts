/** The paper's figures for the row that one of ours stands for. */
import { paperTables } from '../corpus/paper';
import { changesOf, type Row } from './rows';
import type { Cells, Study } from './types';

const PAPER_GUIDES: Record<string, string> = { labeller: 'GCP', detector: 'FRCNN' };

/** A row that changes only these still has the paper's model. */
const SCHEDULE = ['steps', 'epochs', 'evaluations'];

const inputsOf = (variant: string): string =>
  String(
    variant
      .trim()
      .split(/\s*\+\s*/)
      .sort(),
  );

export function paperCells(study: Study, table: string, row: Row): Cells {
  const { table4, table5, table6 } = paperTables();
  const { standsFor } = study.corpora[row.corpus];
  if (row.captions) return {};
  if (row.test === 'dev' && Object.keys(changesOf(row)).every((key) => SCHEDULE.includes(key))) {
    const paper = table4.find(
      ({ corpus, variant }) => corpus === standsFor && inputsOf(variant) === inputsOf(row.variant),
    );
    return paper
      ? { paper_CIDEr: paper.CIDEr, paper_SPICE: paper.SPICE, paper_ROUGE_L: paper.ROUGE_L, paper_METEOR: paper.METEOR }
      : {};
  }
  const source = PAPER_GUIDES[study.tests[row.test].guides ?? ''];
  const rows: Partial<(typeof table5)[number]>[] =
    { 'table-5': table5, 'table-5-arranged': table5, 'table-6': table6 }[table] ?? [];
  const paper = rows.find(({ corpus, guides }) => corpus === standsFor && guides === source);
  if (!paper) return {};
  const use = rows === table5 && {
    paper_Guide_verbatim: paper.verbatim,
    paper_Guide_paraphrased: paper.paraphrased,
  };
  return { paper_human: paper.average, paper_Div_1: paper.div1, paper_Div_2: paper.div2, ...use };
}
