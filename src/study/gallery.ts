/** A table's systems side by side on a few photos, as in the paper's Figures 3 to 5. */
import { samplePhotos } from '../corpus/samples';
import { checkArgument, is, rule } from '../io/arguments';
import { openStudyCorpus } from './corpora';
import type { RowResult } from './tables';
import { type Cells, STUDY, type Study } from './types';

const IS_GIVEN = rule("as in a study's gallery", (value) => value !== undefined);

export interface GalleryItem {
  /** The photo's file as bytes. */
  photo: Buffer;
  /** `by` names the system, where there are several. */
  captions: readonly { guide?: string; caption: string; by?: string }[];
  /** Shown under the photo: its credit, or its name. */
  credit?: string;
}

/** The rows of `TABLE-gallery.csv`. A system that has several rows in its table is here once. */
export function galleryCells(results: readonly RowResult[]): Cells[] {
  const systems = [...new Map(results.map((result) => [result.system, result])).values()];
  return systems.flatMap(({ row: { corpus, variant }, system, shown }) =>
    shown.map(({ corpus: photos, image, guide, kind, caption }) => ({
      ...{ corpus, variant, system, photos, image, guide, kind, caption },
    })),
  );
}

/** Rows of a gallery with their photos, for `showGallery`. */
export async function galleryItems(study: Study, rows: readonly Cells[]): Promise<GalleryItem[]> {
  checkArgument('galleryItems', 'the study', study, STUDY);
  checkArgument('galleryItems', 'rows', rows, is.listOf(is.objectWith({ photos: IS_GIVEN, image: IS_GIVEN })));
  const items: GalleryItem[] = [];
  const photoOf = ({ photos, image }: Cells): string => JSON.stringify([photos, image]);
  for (const [photo, first] of new Map(rows.map((row) => [photoOf(row), row]))) {
    const [name, image] = [String(first.photos), String(first.image)];
    const own = rows.filter((row) => photoOf(row) === photo);
    items.push({
      photo: await (await openStudyCorpus(study, name)).photo(image),
      credit: study.corpora[name].samplePhotos ? samplePhotos()[image].credit : image,
      captions: [...new Set(own.map(({ guide }) => guide))]
        .flatMap((guide) => own.filter((row) => row.guide === guide))
        .map(({ guide = '', caption = '', system }) => ({ guide: `${guide}`, caption: `${caption}`, by: `${system}` })),
    });
  }
  return items;
}
