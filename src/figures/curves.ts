import type { Data } from 'plotly.js';
import { checkArgument, is } from '../io/arguments';
import { escapeLabel } from './html';
import { axisOf, colourOf, type Figure, HEIGHT, layoutOf, VALUE } from './plots';

export interface CurvePoint {
  step: number;
  loss: number;
  devCider?: number;
}

export const POINT = is.objectWith({ step: is.number, loss: VALUE });

/** A long run is averaged down to this many points, which keeps a redraw quick and a notebook small. */
const MAX_POINTS = 150;
/** The legend of more runs than this goes under the plots, where it is neither cut off nor squeezes them. */
const RUNS_BESIDE = 4;
/** They tell runs apart once the eight colours are used up. */
const DASHES = ['solid', 'dot', 'dash'] as const;

/** Training loss and, once any run has one, dev CIDEr beside it. A run has one colour in both. */
export function curvesFigure(runs: Readonly<Record<string, readonly CurvePoint[]>>, title = 'Learning curves'): Figure {
  checkArgument('curvesFigure', 'runs', runs, is.object);
  checkArgument('curvesFigure', 'the title', title, is.string);
  const data = Object.entries(runs).flatMap(([run, points], index): Data[] => {
    checkArgument('curvesFigure', `runs.${run}`, points, is.listOf(POINT));
    const name = escapeLabel(run);
    const style = {
      type: 'scatter',
      name,
      legendgroup: name,
      line: { color: colourOf(index), dash: DASHES[Math.floor(index / 8) % DASHES.length] },
    } as const;
    const losses = averaged(points);
    const scored = points.filter(({ devCider }) => devCider !== undefined);
    const loss: Data = {
      ...style,
      mode: 'lines',
      x: losses.map(({ step }) => step),
      y: losses.map(({ loss }) => loss),
    };
    const cider: Data = {
      ...style,
      mode: 'lines+markers',
      x: scored.map(({ step }) => step),
      y: scored.map(({ devCider }) => devCider ?? null),
      xaxis: 'x2',
      yaxis: 'y2',
      showlegend: false,
    };
    return scored.length > 0 ? [loss, cider] : [loss];
  });
  const count = Object.keys(runs).length;
  const layout = {
    ...layoutOf({ title, x: 'step', y: 'training loss (nats a subtoken)' }),
    ...(count > RUNS_BESIDE && { legend: { orientation: 'h', y: -0.2 } as const, height: HEIGHT + 20 * count }),
  };
  if (data.length === count) return { data, layout };
  return {
    data,
    layout: {
      ...layout,
      xaxis: { ...layout.xaxis, domain: [0, 0.45] },
      xaxis2: { ...axisOf('step'), domain: [0.55, 1], anchor: 'y2' },
      yaxis2: { ...axisOf('dev CIDEr'), anchor: 'x2', rangemode: 'tozero' },
    },
  };
}

function averaged(points: readonly CurvePoint[]): CurvePoint[] {
  const width = Math.max(1, Math.ceil(points.length / MAX_POINTS));
  return Array.from({ length: Math.ceil(points.length / width) }, (_, index) => {
    const bucket = points.slice(index * width, (index + 1) * width);
    const mean = bucket.reduce((sum, { loss }) => sum + loss, 0) / bucket.length;
    return { step: bucket[bucket.length - 1].step, loss: Number(mean.toPrecision(4)) };
  });
}
