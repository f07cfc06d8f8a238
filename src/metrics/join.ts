/** Brings each candidate together with its references. */
import { UserError } from '../io/errors';
import { type CaptionRow, readCaptionFile } from './caption-files';
import { listIds, type ScoredCaption } from './items';

export interface JoinOptions {
  /** The path of the references, which some metrics do without. */
  references?: string;
  /** Score the ids that every file has, instead of refusing files that differ. */
  overlap?: boolean;
  encoding?: string;
  onWarning?: (message: string) => void;
}

interface CaptionFile {
  path: string;
  rows: CaptionRow[];
}

type Key = (row: CaptionRow) => string;
/** In order of preference, where only one of two files has an `id`. */
const COLUMNS = ['imageId', 'image', 'id'] as const;

const idOf: Key = (row) => (row.id ?? row.imageId ?? row.image)!;

/** Reads one file of candidates for each system. Every system comes back with the same ids. */
export async function readSystems(paths: readonly string[], options: JoinOptions = {}): Promise<ScoredCaption[][]> {
  const read = async (path: string): Promise<CaptionFile> => ({
    path,
    rows: await readCaptionFile(path, options.encoding),
  });
  const references = options.references === undefined ? undefined : await read(options.references);
  const mismatches: string[] = [];
  const systems: ScoredCaption[][] = [];
  for (const path of paths) systems.push(join(await read(path), references, mismatches));

  const ids = systems.map((system) => new Set(system.map(({ id }) => id)));
  const inAll = ({ id }: ScoredCaption): boolean => ids.every((ofSystem) => ofSystem.has(id));
  systems.forEach((system, index) => {
    const extra = system.filter((caption) => !inAll(caption)).map(({ id }) => String(id));
    mismatches.push(...onlyIn(paths[index], 'the other system', extra));
  });
  const shared = systems.map((system) => system.filter(inAll));
  if (mismatches.length > 0) reportMismatches([...new Set(mismatches)], shared[0].length, options);
  return shared;
}

/** The references of each example of a corpus, for CIDEr's document frequencies. */
export async function readDocuments(path: string, encoding?: string): Promise<string[][]> {
  const groups = groupRows(await readCaptionFile(path, encoding), idOf);
  if (groups.size < 2) throw new UserError(`${path}: document frequencies need two images or more, and this has one.`);
  return [...groups.values()].map((rows) => rows.map(({ caption }) => caption));
}

function join(candidates: CaptionFile, references: CaptionFile | undefined, mismatches: string[]): ScoredCaption[] {
  const exampleId = exampleIdOf(candidates);
  const guided = has(candidates.rows, 'guide');
  const scored = (row: CaptionRow, found: CaptionRow[]): ScoredCaption => ({
    id: exampleId(row),
    image: row.image ?? agreed(found, 'image') ?? row.imageId ?? agreed(found, 'imageId'),
    caption: row.caption,
    references: found.map(({ caption }) => caption),
    guide: row.guide ?? agreed(found, 'guide') ?? (guided ? '' : undefined),
  });
  if (!references) return candidates.rows.map((row) => scored(row, []));

  const [candidateKey, referenceKey] = keysFor(candidates.rows, references.rows);
  const groups = groupRows(references.rows, referenceKey);
  const asked = new Set(candidates.rows.map(candidateKey));
  const unknown = [...asked].filter((key) => !groups.has(key));
  const unanswered = [...groups.keys()].filter((key) => !asked.has(key));
  mismatches.push(...onlyIn(candidates.path, references.path, unknown));
  mismatches.push(...onlyIn(references.path, candidates.path, unanswered));
  return candidates.rows.flatMap((row) => {
    const found = groups.get(candidateKey(row));
    return found ? [scored(row, found)] : [];
  });
}

/** An example's id is its row's. Where rows have only a photo's, and photos repeat, the guide is added: "7.jpg#dog". */
function exampleIdOf({ path, rows }: CaptionFile): Key {
  const needsGuide = !has(rows, 'id') && has(rows, 'guide') && groupRows(rows, idOf).size < rows.length;
  const key = needsGuide ? withGuide(idOf) : idOf;
  const repeated = [...groupRows(rows, key)].filter(([, group]) => group.length > 1);
  if (repeated.length > 0) {
    const named = repeated.map(([id, group]) => `${id} (${listIds(group.map(({ place }) => place))})`);
    throw new UserError(
      `${path}: duplicate id ${listIds(named)}. Keep one candidate for each id; ` +
        'several captions of one photo need a "guide" or an "id" each.',
    );
  }
  return key;
}

/** Files join on `id` if both have one. Else they join on the photo, and on the guide too if both have guides. */
function keysFor(candidates: CaptionRow[], references: CaptionRow[]): [Key, Key] {
  if (has(candidates, 'id') && has(references, 'id')) return [idOf, idOf];
  const keysOf = (rows: CaptionRow[]): Key[] =>
    COLUMNS.filter((column) => has(rows, column)).map((column) => (row) => row[column] ?? idOf(row));
  // One file may call a photo by its number and the other by its file name: take the columns that match most.
  const [{ keys }] = keysOf(references)
    .flatMap((referenceKey) => {
      const known = new Set(references.map(referenceKey));
      return keysOf(candidates).map((candidateKey) => ({
        keys: [candidateKey, referenceKey] as [Key, Key],
        matches: candidates.filter((row) => known.has(candidateKey(row))).length,
      }));
    })
    .sort((a, b) => b.matches - a.matches);
  return has(candidates, 'guide') && has(references, 'guide') ? [withGuide(keys[0]), withGuide(keys[1])] : keys;
}

function withGuide(key: Key): Key {
  return (row) => `${key(row)}#${row.guide ?? ''}`;
}

function has(rows: CaptionRow[], column: keyof CaptionRow): boolean {
  return rows.some((row) => row[column] !== undefined);
}

function agreed(rows: CaptionRow[], column: keyof CaptionRow): string | undefined {
  return rows.every((row) => row[column] === rows[0][column]) ? rows[0]?.[column] : undefined;
}

function groupRows(rows: CaptionRow[], key: Key): Map<string, CaptionRow[]> {
  const groups = new Map<string, CaptionRow[]>();
  for (const row of rows) {
    const group = groups.get(key(row));
    if (group) group.push(row);
    else groups.set(key(row), [row]);
  }
  return groups;
}

function onlyIn(path: string, other: string, ids: string[]): string[] {
  return ids.length === 0 ? [] : [`  ${ids.length} in ${path} but not in ${other}: ${listIds(ids)}`];
}

function reportMismatches(mismatches: string[], shared: number, { overlap, onWarning }: JoinOptions): void {
  const listed = `Some ids are on one side only:\n${mismatches.join('\n')}\n`;
  if (shared === 0) throw new UserError(`${listed}The files share no id, so nothing was scored.`);
  if (!overlap) throw new UserError(`${listed}Nothing was scored. Pass --overlap to score the ${shared} in common.`);
  onWarning?.(`${listed}Scoring the ${shared} in common.`);
}
