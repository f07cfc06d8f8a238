import sharp from 'sharp';
import { decodePhoto } from '../vision/decode';
import { escapeHtml } from './html';

export interface GalleryItem {
  /** The photo's file as bytes. */
  photo: Buffer;
  captions: readonly { guide?: string; caption: string }[];
  /** Shown under the photo: its credit, or its name. */
  credit?: string;
}

const LONG_SIDE = 256;

/** Photos, each beside its guides and captions. The page holds a small copy of each photo, so it stands alone. */
export async function galleryHtml(items: readonly GalleryItem[]): Promise<string> {
  const rows = await Promise.all(
    items.map(async ({ photo, captions, credit }) => {
      const lines = captions.map(
        ({ guide, caption }) => `<p><strong>${escapeHtml(guide || '(no guide)')}</strong> → ${escapeHtml(caption)}</p>`,
      );
      const picture = `<img src="${await thumbnail(photo)}" alt="${escapeHtml(captions[0]?.caption ?? '')}">`;
      const under = credit ? `<br><small>${escapeHtml(credit)}</small>` : '';
      return `<tr><td style="width:${LONG_SIDE}px;text-align:center">${picture}${under}</td><td style="text-align:left;font-size:14px">${lines.join('')}</td></tr>`;
    }),
  );
  return `<table><tbody>${rows.join('')}</tbody></table>`;
}

async function thumbnail(photo: Buffer): Promise<string> {
  const { data, width, height } = await decodePhoto(photo, (size) => {
    const fit = (side: number): number => Math.ceil((side * LONG_SIDE) / Math.max(size.width, size.height));
    return { width: fit(size.width), height: fit(size.height) };
  });
  const jpeg = await sharp(data, { raw: { width, height, channels: 3 } })
    .jpeg({ quality: 85, chromaSubsampling: '4:4:4' })
    .toBuffer();
  return `data:image/jpeg;base64,${jpeg.toString('base64')}`;
}
