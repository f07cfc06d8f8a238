/** Output of the running cell. These need the tslab kernel. */
import type { DataFrame } from 'danfojs-node';
import { type Display, display, newDisplay } from 'tslab';
import type { Inspection } from '../captioning/inspect';
import { checkArgument, is } from '../io/arguments';
import { type CurvePoint, curvesFigure, POINT } from './curves';
import { galleryHtml, type ShownPhoto } from './gallery';
import { escapeLabel } from './html';
import { regionsHtml } from './inspection';
import { endIfStopped } from './notebook';
import type { Photo } from './photos';
import { type Figure, PLOTLY_MIME } from './plots';
import { progressText } from './progress';
import { tableHtml, type TableOptions } from './tables';

export function showTable(table: DataFrame | readonly object[], options?: TableOptions): void {
  display.html(tableHtml(table, options));
}

export function showFigure(figure: Figure): void {
  checkArgument('showFigure', 'figure', figure, is.objectWith({ data: is.list }));
  draw(figure, display);
}

export async function showGallery(items: readonly ShownPhoto[]): Promise<void> {
  display.html(await galleryHtml(items));
}

export async function showRegions(photo: Photo, inspection: Inspection): Promise<void> {
  display.html(await regionsHtml(photo, inspection));
}

export interface LiveCurves {
  /**
   * Extends the named run's curve. The figure is redrawn about once a second, when the caller yields.
   * What `fit` gives to `onProgress` also has `steps` and `secondsLeft`, which are shown under the title.
   */
  add(run: string, point: CurvePoint & { steps?: number; secondsLeft?: number }): void;
  /** Draws the last points; or, if given, these whole curves, such as reopened ones. Call it before the cell ends. */
  done(curves?: Record<string, CurvePoint[]>): void;
}

const REDRAW_MS = 1000;

/** Learning curves that grow in place while runs train. */
export function liveCurves(title?: string): LiveCurves {
  const runs = new Map<string, CurvePoint[]>();
  const place = newDisplay();
  let drawnAt = -Infinity;
  const redraw = (status = ''): void => {
    const { data, layout } = curvesFigure(Object.fromEntries(runs), title);
    const subtitle = status ? { subtitle: { text: escapeLabel(status) } } : {};
    draw({ data, layout: { ...layout, title: { ...layout.title, ...subtitle } } }, place);
    drawnAt = performance.now();
  };
  return {
    add(run, point) {
      endIfStopped();
      checkArgument('liveCurves', 'the run', run, is.string);
      checkArgument('liveCurves', 'point', point, POINT);
      const { step, loss, devCider, steps, secondsLeft } = point;
      const points = runs.get(run) ?? [];
      runs.set(run, points);
      points.push({ step, loss, devCider });
      if (step === steps) redraw();
      else if (performance.now() - drawnAt >= REDRAW_MS)
        redraw(`${run}: step ${steps ? progressText(step, steps, secondsLeft) : step}`);
    },
    done(curves = {}) {
      for (const [run, points] of Object.entries(curves)) runs.set(run, points);
      redraw();
    },
  };
}

export interface LiveProgress {
  /** Fits the `onProgress` of `generate` and `evaluate`, and may be passed on its own. */
  update(done: number, total: number): void;
}

/** One line that updates in place: how much is done, and the time left. It may count several jobs in turn. */
export function liveProgress(title: string): LiveProgress {
  checkArgument('liveProgress', 'the title', title, is.string);
  const place = newDisplay();
  let [startedAt, drawnAt] = [performance.now(), -Infinity];
  place.text(`${title}…`);
  return {
    update(done, total) {
      endIfStopped();
      checkArgument('liveProgress', 'done', done, is.number);
      checkArgument('liveProgress', 'total', total, is.number);
      const now = performance.now();
      if (done < total && now - drawnAt < REDRAW_MS) return;
      place.text(`${title}: ${progressText(done, total, ((now - startedAt) / 1000 / done) * (total - done))}`);
      drawnAt = now;
      if (done >= total) startedAt = now;
    },
  };
}

function draw(figure: Figure, place: Display): void {
  // A JSON MIME type must hold an object. tslab's signature asks for a string, but it sends what it is given.
  place.raw(PLOTLY_MIME, figure as unknown as string);
}
