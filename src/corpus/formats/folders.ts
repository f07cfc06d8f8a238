/** Corpora of several files: one for each split, or one beside each photo. */
import { dirname, relative } from 'node:path';
import { readLines } from '../../io/lines';
import { PHOTO_EXTENSION, plainPath } from '../ids';
import { filesIn, foldersWithin } from '../photos';
import type { Reader } from '../reader';
import { record } from '../report';
import { heldOutOf, splitInName } from '../splits';

/** One reader for several, each with the split that its name gives. With `root`, each name is its photos' folder. */
export function bySplit(readers: Reader[], names: string[], root?: string): Reader {
  return {
    ...readers[0],
    folder: root ?? readers[0].folder,
    heldOut: readers[0].heldOut && heldOutOf(names),
    async *entries(report) {
      for (const [index, reader] of readers.entries()) {
        const split = splitInName(names[index]);
        for await (const entry of reader.entries(report)) {
          entry.example.split ??= split;
          if (root) entry.place = `${names[index]}/${entry.place}`;
          if (root && entry.example.image) entry.example.image = `${names[index]}/${entry.example.image}`;
          yield entry;
        }
      }
    },
  };
}

/** Each photo under `folder`, with the text file of its name if there is one: kite.txt, kite.jpg.txt or kite.caption. */
export function sidecarsIn(folder: string, depth: number): [photo: string, text: string | undefined][] {
  const files = filesIn(foldersWithin(folder, /(?<!\.(txt|caption))$/i, depth), /./);
  const texts = new Map(
    files
      .flatMap((file) => (/\.(txt|caption)$/i.test(file) ? [[file.replace(/\.\w+$/, ''), file] as const] : []))
      .reverse(),
  );
  const photos = files.filter((file) => PHOTO_EXTENSION.test(file));
  return photos.map((photo) => [photo, texts.get(photo) ?? texts.get(photo.replace(PHOTO_EXTENSION, ''))]);
}

/** Each line of such a file is a caption. */
export function sidecarReader(folder: string, sidecars: ReturnType<typeof sidecarsIn>, encoding?: string): Reader {
  const top = (photo: string): string => plainPath(relative(folder, dirname(photo))).split('/')[0];
  return {
    format: 'a text file beside each photo',
    folder,
    heldOut: heldOutOf([...new Set(sidecars.map(([photo]) => top(photo)))]),
    async *entries(report) {
      for (const [photo, file] of sidecars) {
        const [image, split] = [plainPath(relative(folder, photo)), splitInName(top(photo))];
        let count = 0;
        for await (const { line, text } of file ? readLines(file, encoding) : []) {
          if (text.trim() === '') continue;
          count++;
          yield { place: `${relative(folder, file!)} line ${line}`, example: { image, caption: text.trim(), split } };
        }
        if (count === 0) record(report.skipped, 'the photo has no caption', image);
      }
    },
  };
}
