/** Tells when two spellings name one photo. */
export const PHOTO_EXTENSION = /\.(jpe?g|jfif|png|webp|gif|tiff?|avif|hei[cf]|bmp)$/i;
export const isUrl = (name: string): boolean => /^https?:\/\//.test(name);

/** The same path, whichever system wrote it. */
export const plainPath = (name: string): string =>
  /[^ -~]|\\|^\./.test(name) ? name.normalize().replaceAll('\\', '/').replace(/^\.\//, '') : name;

export type Finder = (name: string) => string | undefined;

/** What a photo may be called, surest first: its path, ever shorter; the same without the extension; its number. */
function spellingsOf(name: string): string[] {
  const parts = plainPath(name).toLowerCase().split('/');
  const paths = parts.map((_, start) => parts.slice(start).join('/'));
  const stems = paths.map((path) => path.replace(PHOTO_EXTENSION, ''));
  // Flickr8k's 12_ab34cd56ef.jpg and COCO's COCO_val2014_000000000012.jpg are photo 12.
  const [, flickr, coco] = /^(?:(\d+)_[0-9a-f]{10}|(?:coco_\w+_)?(?=\d{12}$)0*(\d+))$/.exec(stems.at(-1)!) ?? [];
  // A spreadsheet makes 7 of 007, and pandas 7.0; but 007.jpg is not 7.jpg.
  const number = coco ?? (/^(\d+)(?:\.0)?$/.exec(name) ?? /^(0\d+)$/.exec(stems.at(-1)!))?.[1].replace(/^0+\B/, '');
  const id = flickr ?? coco ?? /^(\d+)\.0$/.exec(name)?.[1];
  return [...paths, ...stems, ...(id ? [id] : []), ...(number ? [`#${number}`] : [])];
}

/** Finds a photo among `names` by any of its spellings. A spelling that fits two of them finds neither. */
export function nameIndex(names: string[]): Finder {
  const exact = new Map([...new Set(names)].map((name) => [plainPath(name), name]));
  const loose = new Map<string, string | undefined>();
  return (name) => {
    if (exact.has(plainPath(name))) return exact.get(plainPath(name));
    for (const known of loose.size === 0 ? exact.values() : []) {
      for (const spelling of new Set(spellingsOf(known))) loose.set(spelling, loose.has(spelling) ? undefined : known);
    }
    const found = loose.get(spellingsOf(name).find((spelling) => loose.has(spelling)) ?? plainPath(name));
    return found && isUrl(found) && isUrl(name) ? undefined : found;
  };
}

/** All that one row calls its photo. */
export interface PhotoIds {
  /** Its file's name or path. */
  image?: string;
  /** Its id, as in COCO's `image_id`. */
  imageId?: string;
  /** A second id: Karpathy's `imgid`. */
  number?: string;
  /** The row's own id, which in some files is its photo's. */
  id?: string;
}

export const photoOf = (row: PhotoIds): string => plainPath(row.image ?? row.imageId ?? row.id ?? '');

/** A key for each row's photo. Numberings overlap, so all rows go by one pair of columns: the one that matches most. */
export function photoKeys(asked: readonly PhotoIds[], known: readonly PhotoIds[]): (row: PhotoIds) => string {
  // An id may be a row number, so it never overrules two file names.
  const named = asked.some(({ image = '' }) => /\D/.test(image)) && known.some(({ image }) => image);
  const columns = ['imageId', 'image', 'number', ...(named ? [] : (['id'] as const))] as const;
  const [ours, theirs] = [asked, known].map((rows) => columns.filter((column) => rows.some((row) => row[column])));
  const nameOf = (row: PhotoIds, column: keyof PhotoIds): string => plainPath(row[column] ?? photoOf(row));
  let best = { matches: -1, key: photoOf };
  for (const [our, their] of ours.flatMap((our) => theirs.map((their) => [our, their]))) {
    // Nor do two numbers overrule them.
    const weight = named && our === 'image' && their === 'image' ? asked.length + 1 : 1;
    if (best.matches >= weight * asked.length) continue;
    const find = nameIndex(known.map((row) => nameOf(row, their)));
    const findBack = nameIndex(asked.map((row) => nameOf(row, our)));
    const found = new Map(asked.map((row) => [row, find(nameOf(row, our))]));
    // Of a/1.jpg and b/1.jpg, neither is known to be 1.jpg.
    for (const [row, name] of found) if (name && findBack(name) !== nameOf(row, our)) found.set(row, undefined);
    const matches = weight * [...found.values()].filter(Boolean).length;
    const key = (row: PhotoIds): string => found.get(row) ?? nameOf(row, found.has(row) ? our : their);
    if (matches > best.matches) best = { matches, key };
  }
  return best.key;
}
