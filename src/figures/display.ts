/** Output of the running cell. These need the tslab kernel. */
import type { DataFrame } from 'danfojs-node';
import { type Display, display, newDisplay } from 'tslab';
import type { Inspection } from '../captioning/inspect';
import type { GalleryItem } from '../study/gallery';
import { type CurvePoint, curvesFigure } from './curves';
import { galleryHtml } from './gallery';
import { regionsHtml } from './inspection';
import { type Figure, PLOTLY_MIME } from './plots';
import { tableHtml, type TableOptions } from './tables';

export function showTable(table: DataFrame | readonly object[], options?: TableOptions): void {
  display.html(tableHtml(table, options));
}

export function showFigure(figure: Figure): void {
  draw(figure, display);
}

export async function showGallery(items: readonly GalleryItem[]): Promise<void> {
  display.html(await galleryHtml(items));
}

export async function showRegions(photo: Buffer, inspection: Inspection): Promise<void> {
  display.html(await regionsHtml(photo, inspection));
}

export interface LiveCurves {
  /** Extends the named run's curve. The figure is redrawn about once a second, when the caller yields. */
  add(run: string, point: CurvePoint): void;
  /** Draws the last points; or, if given, these whole curves, such as reopened ones. Call it before the cell ends. */
  done(curves?: Record<string, CurvePoint[]>): void;
}

const REDRAW_MS = 1000;

/** Learning curves that grow in place while runs train. */
export function liveCurves(title?: string): LiveCurves {
  const runs = new Map<string, CurvePoint[]>();
  const place = newDisplay();
  let drawnAt = -Infinity;
  const redraw = (): void => {
    draw(curvesFigure(Object.fromEntries(runs), title), place);
    drawnAt = performance.now();
  };
  return {
    add(run, { step, loss, devCider }) {
      const points = runs.get(run) ?? [];
      runs.set(run, points);
      points.push({ step, loss, devCider });
      if (performance.now() - drawnAt >= REDRAW_MS) redraw();
    },
    done(curves = {}) {
      for (const [run, points] of Object.entries(curves)) runs.set(run, points);
      redraw();
    },
  };
}

function draw(figure: Figure, place: Display): void {
  // A JSON MIME type must hold an object. tslab's signature asks for a string, but it sends what it is given.
  place.raw(PLOTLY_MIME, figure as unknown as string);
}
