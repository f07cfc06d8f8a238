/** Tables and figures for notebooks. An entry point of its own, since it needs danfo and tslab. */
export { type Check, check } from './check';
export { type CurvePoint, curvesFigure } from './curves';
export { type LiveCurves, liveCurves, type LiveProgress, liveProgress } from './display';
export { showFigure, showGallery, showRegions, showTable } from './display';
export type { ShownPhoto } from './gallery';
export type { GalleryItem } from '../study/gallery';
export { attentionFigure, beamFigure } from './inspection';
export { interruptSignal, type NotebookStudy, notebookStudy } from './notebook';
export {
  type Axes,
  type Bar,
  barFigure,
  type Figure,
  type Interval,
  type Level,
  lineFigure,
  scatterFigure,
  type Series,
} from './plots';
export { intervalOf, scoreBars, withColumns } from './results';
export { differenceCells, scoreCells } from './score-cells';
export { type TableOptions, toFrame } from './tables';
