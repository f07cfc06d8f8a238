import type { GalleryItem } from '../study/gallery';
import { smallCopy } from '../vision/decode';
import { escapeHtml } from './html';

const LONG_SIDE = 256;

/** Photos, each beside its guides and captions. The page holds a small copy of each photo, so it stands alone. */
export async function galleryHtml(items: readonly GalleryItem[]): Promise<string> {
  const rows = await Promise.all(
    items.map(async ({ photo, captions, credit }) => {
      const lines = captions.map(
        ({ guide, caption, by }) =>
          `<p style="margin:0.3em 0"><strong>${escapeHtml(guide || '(no guide)')}</strong> → ${escapeHtml(caption)}${by ? ` <small>(${escapeHtml(by)})</small>` : ''}</p>`,
      );
      const copy = (await smallCopy(photo, LONG_SIDE)).toString('base64');
      const picture = `<img width="${LONG_SIDE}" src="data:image/jpeg;base64,${copy}" alt="${escapeHtml(captions[0]?.caption ?? '')}">`;
      const under = credit ? `<br><small>${escapeHtml(credit)}</small>` : '';
      return `<tr><td style="width:${LONG_SIDE}px;text-align:center">${picture}${under}</td><td style="text-align:left;font-size:14px">${lines.join('')}</td></tr>`;
    }),
  );
  return `<table><tbody>${rows.join('')}</tbody></table>`;
}
