import { UserError } from '../io/errors';
import { bleu } from './bleu';
import { cider, ciderBeyondGuide, type Documents } from './cider';
import { diversity } from './diversity';
import { meanOf, type Metric } from './metric';
import { rouge } from './rouge';

export interface MetricSettings {
  documents?: Documents;
  paraphrases?: string;
}

/** What a metric needs of an example, besides its caption. */
export type Need = 'references' | 'guide' | 'photo' | 'objects';

interface Entry {
  needs: Need[];
  load(settings: MetricSettings): Metric | Promise<Metric>;
}

export type MetricName =
  'bleu' | 'rouge' | 'cider' | 'meteor' | 'spice' | 'match' | 'cider-beyond' | 'guide' | 'diversity' | 'chair';

/** Metrics that read WordNet or a tagger are imported when asked for, so that the others start at once. */
export const CATALOG: Record<MetricName, Entry> = {
  bleu: { needs: ['references'], load: bleu },
  rouge: { needs: ['references'], load: rouge },
  cider: { needs: ['references'], load: ({ documents }) => cider(documents) },
  meteor: {
    needs: ['references'],
    load: async ({ paraphrases }) => (await import('./meteor/index.js')).meteor({ paraphrases }),
  },
  spice: { needs: ['references'], load: async () => (await import('./spice/index.js')).spice() },
  match: {
    needs: ['photo'],
    load: () => ({
      signature: 'match:siglip-base-patch16-224,cosine',
      statistics: (items) => items.map((item) => [item.cosine ?? 0]),
      aggregate: meanOf('Match'),
    }),
  },
  'cider-beyond': { needs: ['references', 'guide'], load: ({ documents }) => ciderBeyondGuide(documents) },
  guide: { needs: ['guide'], load: async () => (await import('./guide-use.js')).guideUse() },
  diversity: { needs: [], load: diversity },
  chair: { needs: ['objects'], load: async () => (await import('./chair.js')).chair() },
};

const LABELS: Record<string, string> = {
  SPICE: 'SPICE (our parser)',
  Guide_paraphrased: 'Guide_paraphrased (automatic)',
};

/** A score's name for a table or a figure, marked where it is not computed as in published tables. */
export function scoreLabel(name: string): string {
  return LABELS[name] ?? name;
}

export const METRIC_NAMES = Object.keys(CATALOG) as MetricName[];

/** The metrics that `names` ask for, once each and in the catalog's order. */
export function metricNames(names: readonly string[]): MetricName[] {
  const asked = names.map((name) => name.trim().toLowerCase()).filter((name) => name !== '');
  const unknown = asked.find((name) => !Object.hasOwn(CATALOG, name));
  if (unknown !== undefined || asked.length === 0) {
    const fault = unknown === undefined ? 'No metric was named' : `There is no metric "${unknown}"`;
    throw new UserError(`${fault}. Choose from: ${METRIC_NAMES.join(', ')}.`);
  }
  return METRIC_NAMES.filter((name) => asked.includes(name));
}
