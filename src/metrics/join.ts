/** Brings each candidate together with its references. */
import { checkColumns } from '../corpus/columns';
import { photoKeys, photoOf } from '../corpus/ids';
import type { Columns } from '../corpus/types';
import { UserError } from '../io/errors';
import { type CaptionFile, type CaptionFileOptions, type CaptionRow, readCaptions } from './caption-files';
import { listIds, type ScoredCaption } from './items';

export interface JoinOptions extends CaptionFileOptions {
  /** The path of the references, which some metrics do without. */
  references?: string;
  /** Fields of the references alone, where `columns` would also fit the candidates. */
  referenceColumns?: Columns;
  /** Score the ids that every file has, instead of refusing files that differ. */
  overlap?: boolean;
}

/** A candidate, with the id under which it is scored. */
type Candidate = CaptionRow & { name: string; references: string[] };
type File<Row = CaptionRow> = { path: string; rows: Row[] };
type Key = (row: CaptionRow) => string;

const idOf: Key = (row) => (row.id ?? row.imageId ?? row.image)!;
const isGrouped = ({ columns, referenceColumns }: JoinOptions): boolean => Boolean(columns?.id ?? referenceColumns?.id);

function openReferences(path: string, { referenceColumns = {}, ...options }: JoinOptions): Promise<CaptionFile> {
  return readCaptions(path, { ...options, columns: { ...options.columns, ...referenceColumns } }, referenceColumns);
}

/** Reads one file of candidates for each system. Every system comes back with the same ids. */
export async function readSystems(paths: readonly string[], options: JoinOptions = {}): Promise<ScoredCaption[][]> {
  const references = options.references === undefined ? undefined : await openReferences(options.references, options);
  const files = await Promise.all(paths.map((path) => readCaptions(path, { ...options, use: 'candidates' }, {})));
  checkColumns(references ? [references, ...files] : files, options.columns);
  const mismatches: string[] = [];
  const systems = files.map((file) => ({ path: file.path, rows: candidatesOf(file, options) }));
  if (references) for (const system of systems) system.rows = join(system, references, mismatches, options);
  for (const system of systems.slice(1)) takeNames(system, systems[0], options);

  const names = systems.map(({ rows }) => new Set(rows.map(({ name }) => name)));
  const inAll = (name: string): boolean => names.every((ofSystem) => ofSystem.has(name));
  paths.forEach((path, at) => mismatches.push(...onlyIn(path, 'the other system', names[at], inAll)));
  const shared = systems.map(({ rows }) => rows.filter(({ name }) => inAll(name)));
  const [listed, count] = [
    `Some ids are on one side only:\n${[...new Set(mismatches)].join('\n')}\n`,
    shared[0].length,
  ];
  if (count === 0) throw new UserError(`${listed}The files share no id, so nothing was scored.`);
  if (mismatches.length > 0 && !options.overlap) {
    throw new UserError(`${listed}Nothing was scored. Pass --overlap to score the ${count} in common.`);
  } else if (mismatches.length > 0) options.onWarning?.(`${listed}Scoring the ${count} in common.`);
  return shared.map((rows) => {
    const noGuide = rows.some(({ guide }) => guide) ? '' : undefined;
    return rows.map(({ name: id, imageId, image = imageId, caption, references, guide = noGuide }) => {
      return { id, image, caption, references, guide };
    });
  });
}

/** The references of each example of a corpus, for CIDEr's document frequencies. */
export async function readDocuments(path: string, options: JoinOptions = {}): Promise<string[][]> {
  const { rows } = await openReferences(path, options);
  const areRowNumbers = !isGrouped(options) && !rows[0].guide && groupRows(rows, idOf).size === rows.length;
  const groups = groupRows(rows, areRowNumbers ? photoOf : (row) => `${photoOf(row)}#${idOf(row)}`);
  if (groups.size < 2) throw new UserError(`${path}: document frequencies need two images or more, and this has one.`);
  return [...groups.values()].map((group) => group.map(({ caption }) => caption));
}

/** An example's id is its row's. Where that repeats, the guide is added, as in "7.jpg#dog", or else the photo. */
function candidatesOf({ path, rows: all }: File, { onWarning }: JoinOptions): Candidate[] {
  // A study captions a photo again for each of its examples, even if they have the same guide.
  const rows = [...groupRows(all, (row) => JSON.stringify({ ...row, place: '' })).values()].map(([row]) => row);
  if (rows.length < all.length) onWarning?.(`${path}: ${all.length - rows.length} repeated rows are scored only once.`);
  const withGuide: Key = (row) => `${idOf(row)}#${row.guide ?? ''}`;
  const withPhoto: Key = (row) => (row.id && photoOf(row) !== row.id ? `${photoOf(row)}#${row.id}` : idOf(row));
  const keys = [idOf, ...(rows.some(({ guide }) => guide) ? [withGuide] : [])];
  const key = [...keys, withPhoto].find((each) => groupRows(rows, each).size === rows.length);
  if (key) return rows.map((row) => ({ ...row, name: key(row), references: [] }));
  const repeated = [...groupRows(rows, keys.at(-1)!)].filter(([, group]) => group.length > 1);
  const named = listIds(repeated.map(([id, group]) => `${id} (${listIds(group.map(({ place }) => place))})`));
  const advice = 'Keep one candidate for each id; several captions of one photo need a "guide" or an "id" each';
  throw new UserError(`${path}: duplicate id ${named}. ${advice}.`);
}

function join(file: File<Candidate>, references: File, mismatches: string[], options: JoinOptions): Candidate[] {
  const key = keyFor(file, references, options);
  const [groups, asked] = [groupRows(references.rows, key), new Set(file.rows.map(key))];
  // The references of a split that has no candidate at all were not asked for.
  const splits = new Set([...asked].flatMap((id) => groups.get(id)?.map(({ split }) => split) ?? []));
  const wanted = references.rows.filter(({ split }) => splits.size === 0 || splits.has(split)).map(key);
  mismatches.push(...onlyIn(file.path, references.path, asked, (id) => groups.has(id)));
  mismatches.push(...onlyIn(references.path, file.path, new Set(wanted), (id) => asked.has(id)));
  return file.rows.flatMap((row) => {
    const found = groups.get(key(row)) ?? [];
    for (const column of ['image', 'imageId', 'guide'] as const) {
      if (found.every((each) => each[column] === found[0][column])) row[column] ??= found[0]?.[column];
    }
    return found.length > 0 ? { ...row, references: found.map(({ caption }) => caption) } : [];
  });
}

/** Two systems may spell a photo differently, or number their rows differently: the first one's ids hold. */
function takeNames(system: File<Candidate>, first: File<Candidate>, options: JoinOptions): void {
  const key = keyFor(system, first, options);
  const [groups, taken] = [groupRows(first.rows, key), new Set(first.rows.map(({ name }) => name))];
  for (const row of system.rows) {
    const partner = groups.get(key(row))?.find(({ name }, _, all) => all.length === 1 || name === row.name);
    row.name = partner?.name ?? (taken.has(row.name) ? `${photoOf(row)}#${row.name}` : row.name);
  }
}

/** Files join on `id` if both have one and none names two photos; else on the photo, and the guide if both have one. */
function keyFor(ours: File, theirs: File, options: JoinOptions): Key {
  const inBoth = (test: (row: CaptionRow) => unknown): boolean => ours.rows.some(test) && theirs.rows.some(test);
  const hasPhoto = ({ image, imageId }: CaptionRow): unknown => image ?? imageId;
  const [photo, bothName] = [photoKeys(ours.rows, theirs.rows), inBoth(hasPhoto)];
  if (inBoth(({ id }) => id)) {
    if (bothName && isGrouped(options)) return (row) => photo(row) + (row.id === hasPhoto(row) ? '' : `#${row.id}`);
    const groups = [...groupRows([...ours.rows, ...theirs.rows].filter(hasPhoto), idOf)];
    const photos = groups.map(([id, rows]) => [id, ...new Set(rows.map(bothName ? photo : photoOf))]);
    const [id, one, other] = photos.find(({ length }) => length > 2) ?? [];
    const clash = `${ours.path} and ${theirs.path}: id ${id} names two photos, ${one} and ${other}`;
    if (other && !bothName) throw new UserError(`${clash}. Give both files an "image" column.`);
    const theirIds = new Set(theirs.rows.map(idOf));
    if (other) options.onWarning?.(`${clash}, so rows are joined on the photo.`);
    else if (ours.rows.some((row) => theirIds.has(idOf(row)))) return idOf;
  }
  return inBoth(({ guide }) => guide) ? (row) => `${photo(row)}#${row.guide?.toLowerCase() ?? ''}` : photo;
}

function groupRows<Row extends CaptionRow>(rows: Row[], key: Key): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) if (!groups.get(key(row))?.push(row)) groups.set(key(row), [row]);
  return groups;
}

function onlyIn(path: string, other: string, all: Set<string>, isShared: (id: string) => boolean): string[] {
  const ids = [...all].filter((id) => !isShared(id));
  return ids.length === 0 ? [] : [`  ${ids.length} in ${path} but not in ${other}: ${listIds(ids)}`];
}
