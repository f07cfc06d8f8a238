/** Figures as plain plotly data. Nothing here draws: JupyterLab, the report or Chromium does. */
import type { Data, Layout, LayoutAxis, PlotData } from 'plotly.js';
import { checkArgument, is, rule, type Rule } from '../io/arguments';
import { escapeLabel } from './html';

export const PLOTLY_MIME = 'application/vnd.plotly.v1+json';

export interface Figure {
  data: Data[];
  layout: Partial<Layout>;
}

/** A figure's title and the labels of its axes. */
export interface Axes {
  title: string;
  x: string;
  y: string;
  logX?: boolean;
  logY?: boolean;
}

export type Interval = readonly [low: number, high: number];

export interface Series {
  name: string;
  x: readonly number[];
  y: readonly number[];
  /** An interval around each y. */
  intervals?: readonly Interval[];
  /** Shown when the pointer is on a point. */
  labels?: readonly string[];
  dashed?: boolean;
}

/** A level line across the figure, such as the paper's value. */
export interface Level {
  name: string;
  y: number;
}

export interface Bar {
  label: string;
  value: number;
  /** Bars of one group share a colour; bars of one label stand side by side. */
  group?: string;
  interval?: Interval;
  /** The paper's value, drawn as a diamond over the bar. */
  paper?: number;
}

/** Okabe and Ito's palette for colour-blind readers, with its yellow, which is faint on white, last. */
const PALETTE = ['#0072B2', '#E69F00', '#009E73', '#CC79A7', '#56B4E9', '#D55E00', '#000000', '#F0E442'];
const SYMBOLS = ['circle', 'square', 'triangle-up', 'cross', 'x', 'star', 'triangle-down'];
/** Past this many points, markers hide a line. */
const MAX_MARKED_POINTS = 25;

/** A missing value leaves a gap. */
export const VALUE = rule('a number', (value) => typeof (value ?? 0) === 'number');
const AXES = is.objectWith({ title: is.string, x: is.string, y: is.string });
const ENDS = rule('[low, high]', (ends) => !ends || (Array.isArray(ends) && ends.length === 2));
const BAR = is.objectWith({ label: is.string, value: VALUE, group: is.optional(is.string), interval: ENDS });

/** If all are missing, they were most likely read from a column that is not there. */
const VALUES: Rule = (given, name) => {
  const values = ArrayBuffer.isView(given) ? Array.from(given as Float32Array) : (given as unknown[]);
  const fault = is.listOf(VALUE)(values, name);
  if (fault || values.length === 0 || values.some((value) => value !== undefined)) return fault;
  return `${name} are all undefined. Is a column's name misspelt?`;
};

const SERIES: Rule = (series, name) => {
  const fields = { name: is.string, x: VALUES, y: VALUES, intervals: is.optional(is.listOf(ENDS)) };
  const fault = is.objectWith(fields)(series, name);
  if (fault) return fault;
  const { x, y } = series as Series;
  return x.length === y.length ? undefined : `${name} has ${x.length} values of x, but ${y.length} of y.`;
};

export function colourOf(index: number): string {
  return PALETTE[index % PALETTE.length];
}

export function lineFigure(series: readonly Series[], axes: Axes, levels: readonly Level[] = []): Figure {
  return seriesFigure('lineFigure', series, axes, levels, ({ x }) =>
    x.length > MAX_MARKED_POINTS ? 'lines' : 'lines+markers',
  );
}

export function scatterFigure(series: readonly Series[], axes: Axes, levels: readonly Level[] = []): Figure {
  return seriesFigure('scatterFigure', series, axes, levels, () => 'markers');
}

function seriesFigure(
  call: string,
  series: readonly Series[],
  axes: Axes,
  levels: readonly Level[],
  modeOf: (one: Series) => PlotData['mode'],
): Figure {
  checkArgument(call, 'series', series, is.listOf(SERIES));
  checkArgument(call, 'axes', axes, AXES);
  checkArgument(call, 'levels', levels, is.listOf(is.objectWith({ name: is.string, y: VALUE })));
  const traces = series.map((one, index): Data => ({ ...traceOf(one, index), mode: modeOf(one) }));
  return { data: [...traces, ...levelTraces(levels, series)], layout: layoutOf(axes) };
}

export function barFigure(bars: readonly Bar[], axes: Axes): Figure {
  checkArgument('barFigure', 'bars', bars, is.listOf(BAR));
  checkArgument(
    'barFigure',
    "the bars' values",
    bars.map(({ value }) => value),
    VALUES,
  );
  checkArgument('barFigure', 'axes', axes, AXES);
  const groups = [...new Set(bars.map(({ group }) => group))];
  const firstWithPaper = groups.find((group) => bars.some((bar) => bar.group === group && bar.paper !== undefined));
  const data = groups.flatMap((group, index) => {
    const own = bars.filter((bar) => bar.group === group);
    const values = own.map(({ value }) => value);
    const place = { x: own.map(({ label }) => escapeLabel(label)), offsetgroup: String(index) };
    const ours: Data = {
      ...place,
      type: 'bar',
      name: escapeLabel(group ?? 'ours'),
      y: values,
      marker: { color: colourOf(index) },
      ...errorBars(
        values,
        own.map(({ interval }) => interval),
        '#333',
      ),
    };
    const paper: Data = {
      ...place,
      type: 'scatter',
      mode: 'markers',
      name: 'paper',
      legendgroup: 'paper',
      legendrank: 2000,
      showlegend: group === firstWithPaper,
      y: own.map((bar) => bar.paper ?? null),
      marker: { symbol: 'diamond', size: 11, color: 'black', line: { color: 'white', width: 1 } },
    };
    return own.some((bar) => bar.paper !== undefined) ? [ours, paper] : [ours];
  });
  const layout = layoutOf(axes);
  const categoryarray = [...new Set(bars.map(({ label }) => escapeLabel(label)))];
  const xaxis = { ...layout.xaxis, type: 'category', categoryarray } as const;
  const sideBySide = { barmode: 'group', scattermode: 'group' } as const;
  return { data, layout: { ...layout, ...sideBySide, xaxis, showlegend: data.length > 1 } };
}

export const HEIGHT = 400;

export function layoutOf({ title, x, y, logX, logY }: Axes): Partial<Layout> {
  return {
    title: { text: escapeLabel(title), font: { size: 16 } },
    xaxis: axisOf(x, logX),
    yaxis: axisOf(y, logY),
    height: HEIGHT,
    margin: { t: 60, r: 20, b: 60, l: 70 },
    showlegend: true,
    paper_bgcolor: 'white',
    plot_bgcolor: 'white',
  };
}

export function axisOf(label: string, log = false): Partial<LayoutAxis> {
  const title = { text: escapeLabel(label), standoff: 10 };
  const scale = log ? ({ type: 'log', dtick: 1, exponentformat: 'none' } as const) : ({ type: 'linear' } as const);
  return { title, ...scale, automargin: true, gridcolor: '#e8e8e8', zerolinecolor: '#bbb' };
}

function traceOf({ name, x, y, intervals = [], labels, dashed }: Series, index: number): Partial<PlotData> {
  const color = colourOf(index);
  return {
    type: 'scatter',
    name: escapeLabel(name),
    x: [...x],
    y: [...y],
    hovertext: labels?.map(escapeLabel),
    line: { color, dash: dashed ? 'dash' : 'solid' },
    marker: { color, size: 7, symbol: SYMBOLS[index % SYMBOLS.length] },
    ...errorBars(y, intervals, color),
  };
}

/** Plotly wants each end as a distance from the value. A word leaves a bar out; null, JSON's NaN, would count as 0. */
function errorBars(
  values: readonly number[],
  intervals: readonly (Interval | undefined)[],
  color: string,
): Partial<PlotData> {
  if (!intervals.some(Boolean)) return {};
  const [array, arrayminus] = [1, 0].map((end) =>
    values.map((value, at) => (intervals[at] ? (end ? 1 : -1) * (intervals[at][end] - value) : 'none')),
  );
  return { error_y: { type: 'data', symmetric: false, array, arrayminus, color, thickness: 1.2 } };
}

function levelTraces(levels: readonly Level[], series: readonly Series[]): Data[] {
  const xs = series.flatMap(({ x }) => x);
  const span = [xs.reduce((a, b) => Math.min(a, b), Infinity), xs.reduce((a, b) => Math.max(a, b), -Infinity)];
  const dashes = ['dash', 'dot', 'dashdot', 'longdash'] as const;
  return levels.map(({ name, y }, index) => ({
    type: 'scatter',
    mode: 'lines',
    name: escapeLabel(name),
    x: span,
    y: [y, y],
    line: { color: '#555', width: 1.5, dash: dashes[index % dashes.length] },
  }));
}
