/** Where an example's guide comes from. */
import { checkArgument, is } from '../io/arguments';
import { UserError } from '../io/errors';
import { pick, type Random } from '../io/random';
import { holdsGuide } from '../text/holding';
import { baseForms } from '../text/wordnet';
import { actions, allNounRuns, firstNounRun } from './entities';
import type { Example, Label } from './types';

export interface GuideSource {
  name: string;
  /** Rises whenever the source's guides change, so that what was made from the old ones is made again. */
  version: number;
  /** The labels that must be in `example.labels` before `candidates` is called. */
  needs?: 'detector' | 'labeller';
  /** The guides that fit the example's caption; none if it has no guide. */
  candidates(example: Example): string[];
}

/** Lower case, composed accents (NFC) and single spaces. */
export function normalizeGuide(guide: string): string {
  return guide.normalize('NFC').toLowerCase().replace(/\s+/g, ' ').trim();
}

/** The text-match filter of section 5.6: the caption holds the guide, or its plural. "Dogs" mentions "dog". */
export function mentions(caption: string, guide: string): boolean {
  return holdsGuide(
    caption,
    guide,
    (said, wanted) => said[0] === wanted[0] && baseForms(said, 'noun').includes(wanted),
  );
}

const sources = new Map<string, GuideSource>();

/** Makes a source known by its name, in place of any that has that name. Its guides are normalised for it. */
export function addGuideSource(source: GuideSource): void {
  const needs = is.optional(is.oneOf(['detector', 'labeller']));
  checkArgument(
    'addGuideSource',
    'source',
    source,
    is.objectWith({ name: is.string, version: is.number, needs, candidates: is.function }),
  );
  sources.set(source.name, {
    ...source,
    candidates: (example) => {
      const guides = source.candidates(example);
      checkArgument(`The guide source "${source.name}"`, 'candidates', guides, is.listOf(is.string));
      return [...new Set(guides.map(normalizeGuide))].filter(Boolean);
    },
  });
}

export function guideSourceNames(): string[] {
  return [...sources.keys()];
}

export function guideSource(name: string): GuideSource {
  const source = sources.get(name);
  if (!source)
    throw new UserError(`No guide source is called "${name}". There are: ${[...sources.keys()].join(', ')}.`);
  return source;
}

const FROM_CAPTION: Record<string, (caption: string) => string[]> = {
  salient: (caption) => [firstNounRun(caption, 'tagged') ?? ''],
  entity: (caption) => [firstNounRun(caption, 'mended') ?? ''],
  nouns: (caption) => allNounRuns(caption, 'tagged'),
  any: (caption) => [...allNounRuns(caption, 'mended'), ...allNounRuns(caption, 'tagged'), ...actions(caption)],
};
for (const [name, guidesOf] of Object.entries(FROM_CAPTION))
  addGuideSource({ name, version: 1, candidates: ({ caption }) => guidesOf(caption) });
// The Visual Genome reader puts a region's first object where a table's guide column goes.
for (const name of ['given', 'object']) addGuideSource({ name, version: 1, candidates: ({ guide }) => [guide ?? ''] });
for (const needs of ['detector', 'labeller'] as const) {
  addGuideSource({
    name: needs,
    version: 1,
    needs,
    candidates: ({ caption, labels }) =>
      (labels?.[needs] ?? []).map(({ label }) => label).filter((label) => mentions(caption, label)),
  });
}

/**
 * Test guides as in section 4.2: the distinct labels above `threshold` are ranked by confidence, and one is drawn from
 * each third. A photo with fewer than three such labels gets them all.
 */
export function tertileGuides(labels: readonly Label[], threshold: number, random: Random): string[] {
  const confident = labels
    .filter(({ confidence }) => confidence > threshold)
    .sort((a, b) => b.confidence - a.confidence);
  const ranked = [...new Set(confident.map(({ label }) => normalizeGuide(label)))].filter(Boolean);
  return [0, 1, 2]
    .map((third) => ranked.slice(Math.ceil((ranked.length * third) / 3), Math.ceil((ranked.length * (third + 1)) / 3)))
    .filter((tertile) => tertile.length > 0)
    .map((tertile) => pick(tertile, random));
}
