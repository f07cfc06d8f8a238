/** Corpora of several files: one for each split, or one beside each photo. */
import { relative } from 'node:path';
import { firstLines } from '../../io/lines';
import { PHOTO_EXTENSION, plainPath } from '../ids';
import { filesIn, foldersWithin } from '../photos';
import type { Reader } from '../reader';
import { record } from '../report';
import { heldOutOf, splitInName } from '../splits';

/** One reader for several, each with the split that its name gives. With `root`, each name is its photos' folder. */
export function bySplit(readers: Reader[], names: string[], root?: string): Reader {
  const entries: Reader['entries'] = async function* (report) {
    for (const [index, name] of names.entries()) {
      const [split, within] = [splitInName(name), root ? `${name}/` : ''];
      for await (const entry of readers[index].entries(report)) {
        [entry.place, entry.example.split] = [within + entry.place, entry.example.split ?? split];
        entry.example.image &&= within + entry.example.image;
        yield entry;
      }
    }
  };
  const [first] = readers;
  return { ...first, folder: root ?? first.folder, heldOut: first.heldOut && heldOutOf(names), entries };
}

/** Each photo under `folder`, with the text file of its name if there is one: kite.txt, kite.jpg.txt or kite.caption. */
export function sidecarsIn(folder: string, depth: number): Map<string, string | undefined> {
  const files = new Set(filesIn(foldersWithin(folder, /(?<!\.txt|\.caption)$/, depth), /./));
  const textFor = (photo: string): string | undefined =>
    ['.caption', '.txt', '$&.txt'].map((end) => photo.replace(PHOTO_EXTENSION, end)).find((file) => files.has(file));
  return new Map([...files].filter((file) => PHOTO_EXTENSION.test(file)).map((photo) => [photo, textFor(photo)]));
}

/** Each line of such a file is a caption. The folder that a photo is in may name its split. */
export function sidecarReader(folder: string, encoding?: string): Reader | undefined {
  const sidecars = [...sidecarsIn(folder, 2)].map(([at, file]) => ({ image: plainPath(relative(folder, at)), file }));
  const topOf = (image: string): string => image.slice(0, Math.max(0, image.indexOf('/')));
  const entries: Reader['entries'] = async function* (report) {
    for (const { image, file } of sidecars) {
      const [lines, split] = [file ? await firstLines(file, Infinity, encoding) : [], splitInName(topOf(image))];
      if (lines.length === 0) record(report.skipped, 'the photo has no caption', image);
      for (const { text } of lines) yield { place: image, example: { image, caption: text.trim(), split } };
    }
  };
  const heldOut = heldOutOf(sidecars.map(({ image }) => topOf(image)));
  return sidecars.some(({ file }) => file) ? { format: 'text beside each photo', folder, heldOut, entries } : undefined;
}
