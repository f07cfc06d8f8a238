import type { Layout, LayoutAxis, PlotData } from 'plotly.js';
import type { Figure } from '../../src/figures/plots';

/** The characters that fit a line of a title, and of all the labels under a plot, on a screen of 360 px. */
const TITLE = 40;
const LABELS = 40;
const LINE_HEIGHT = 19;

function wrapped(text: string, width: number): string {
  return text.replace(new RegExp(`(.{1,${width}}|\\S+)(?: +|$)`, 'g'), '$1<br>').replace(/<br>$/, '');
}

function narrowAxis(axis: Partial<LayoutAxis>): Partial<LayoutAxis> {
  const labels = (axis.categoryarray ?? []) as string[];
  const room = Math.floor(LABELS / labels.length);
  const fit = labels.length > 0 && labels.every((label) => label.split(' ').every(({ length }) => length <= room));
  return {
    ...axis,
    title: { ...axis.title, text: wrapped(axis.title?.text ?? '', TITLE) },
    ...(fit && { tickangle: 0, tickvals: labels, ticktext: labels.map((label) => wrapped(label, room)) }),
  };
}

/** The layout for a phone: the titles wrap, the legend goes under the plot, and two plots stand one above the other. */
export function narrowLayout({ data, layout = {} }: Figure): Partial<Layout> {
  const title = wrapped((typeof layout.title === 'string' ? layout.title : layout.title?.text) ?? '', TITLE);
  const top = 16 + LINE_HEIGHT * title.split('<br>').length;
  const named = (data as PlotData[]).filter(({ showlegend }) => (showlegend ?? true) && layout.showlegend !== false);
  const [xaxis, yaxis] = [layout.xaxis, layout.yaxis].map((axis) => narrowAxis(axis ?? {}));
  return {
    ...layout,
    width: undefined,
    height: top + (layout.xaxis2 ? 540 : 340) + LINE_HEIGHT * named.length,
    title: { text: title, font: { size: 14 }, y: 1, yanchor: 'top', pad: { t: 16 } },
    font: { size: 11 },
    margin: { t: top, r: 8, b: 40, l: 40 },
    legend: { orientation: 'h', x: 0, xref: 'container', y: 0, yref: 'container', yanchor: 'bottom' },
    // A finger on the figure scrolls the page.
    dragmode: false,
    ...{ xaxis, yaxis },
    ...(layout.xaxis2 && {
      xaxis: { ...xaxis, domain: [0, 1] },
      yaxis: { ...yaxis, domain: [0.57, 1] },
      xaxis2: { ...layout.xaxis2, domain: [0, 1] },
      yaxis2: { ...layout.yaxis2, domain: [0, 0.43] },
    }),
  };
}
