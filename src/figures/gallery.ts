import { checkArgument, is } from '../io/arguments';
import type { GalleryItem } from '../study/gallery';
import { escapeHtml } from './html';
import { jpegSource, PHOTO, type Photo, thumbnail } from './photos';

export interface ShownPhoto extends Omit<GalleryItem, 'photo'> {
  photo: Photo;
}

const LONG_SIDE = 256;
/** The captions stand beside the photo, or under it on a narrow screen. JupyterLab keeps these styles, but not flex. */
const BLOCK = 'display:inline-block;vertical-align:middle;margin:6px 16px 6px 0';
const ITEMS = is.listOf(is.objectWith({ photo: PHOTO, captions: is.listOf(is.objectWith({ caption: is.string })) }));

/** Photos, each beside its guides and captions. The page holds a small copy of each photo, so it stands alone. */
export async function galleryHtml(items: readonly ShownPhoto[]): Promise<string> {
  checkArgument('showGallery', 'items', items, ITEMS);
  const rows = await Promise.all(
    items.map(async ({ photo, captions, credit }) => {
      const lines = captions.map(
        ({ guide, caption, by }) =>
          `<p style="margin:0.3em 0"><strong>${escapeHtml(guide || '(no guide)')}</strong> → ${escapeHtml(caption)}${by ? ` <small>(${escapeHtml(by)})</small>` : ''}</p>`,
      );
      const source = jpegSource(await thumbnail(photo, LONG_SIDE));
      const picture = `<img width="${LONG_SIDE}" src="${source}" alt="${escapeHtml(captions[0]?.caption ?? '')}">`;
      const under = credit ? `<br><small>${escapeHtml(credit)}</small>` : '';
      return `<div><div style="${BLOCK};width:${LONG_SIDE}px;text-align:center">${picture}${under}</div><div style="${BLOCK};max-width:480px;font-size:14px">${lines.join('')}</div></div>`;
    }),
  );
  return rows.join('');
}
