/** Pictures of how one caption came about. */
import type { Data } from 'plotly.js';
import type { Inspection } from '../captioning/inspect';
import { smallCopy } from '../vision/decode';
import { escapeHtml, escapeLabel } from './html';
import { colourOf, type Figure, layoutOf } from './plots';

const THUMBNAIL = 128;

/** A row for each word of the caption, a column for each place that the encoder read. */
export function attentionFigure({ sequence, words, guide }: Inspection): Figure {
  const layout = layoutOf({
    title: `Attention, with the guide "${guide}"`,
    x: "the encoder's input",
    y: 'word being written',
  });
  const ticks = (texts: string[]): object => ({
    tickvals: [...texts.keys()],
    ticktext: texts.map(escapeLabel),
    zeroline: false,
    showgrid: false,
  });
  const z = words.map(({ attention }) => attention.map((share) => Number(share.toFixed(3))));
  return {
    data: [{ type: 'heatmap', z, zmin: 0, colorscale: 'Viridis', colorbar: { title: { text: 'share' } } }],
    layout: {
      ...layout,
      showlegend: false,
      xaxis: { ...layout.xaxis, ...ticks(sequence.map(({ input, label }) => `${input} ${label}`)) },
      yaxis: { ...layout.yaxis, ...ticks(words.map(({ word }) => word)), autorange: 'reversed' },
    },
  };
}

/** Each step's beams, likeliest on top, each joined to the one that it extends. */
export function beamFigure({ beams, guide }: Inspection): Figure {
  const nodes = beams.flatMap((step, index) => step.map((node, rank) => ({ ...node, x: index + 1, y: rank + 1 })));
  const data = [false, true].flatMap((chosen): Data[] => {
    const own = nodes.filter((node) => node.chosen === chosen);
    const [color, name] = chosen ? [colourOf(0), 'the caption that won'] : ['#999', 'other beams'];
    return [
      {
        mode: 'lines',
        showlegend: false,
        hoverinfo: 'skip',
        line: { color, width: chosen ? 3 : 1 },
        x: own.flatMap(({ x }) => [x - 1, x, null]),
        y: own.flatMap(({ y, parent }) => [parent + 1, y, null]),
      },
      {
        mode: 'text+markers',
        name,
        marker: { color },
        textposition: 'top center',
        x: own.map(({ x }) => x),
        y: own.map(({ y }) => y),
        text: own.map(({ text }) => escapeLabel(text)),
        hovertext: own.map(({ logProbability }) => `log p = ${logProbability.toFixed(2)}`),
      },
    ];
  });
  const layout = layoutOf({
    title: `The beam, with the guide "${guide}"`,
    x: 'subtokens so far',
    y: 'rank in the beam',
  });
  const rows = Math.max(...nodes.map(({ y }) => y));
  return {
    data,
    layout: {
      ...layout,
      legend: { orientation: 'h', y: -0.2 },
      xaxis: { ...layout.xaxis, dtick: 1 },
      yaxis: { ...layout.yaxis, dtick: 1, range: [rows + 0.3, 0.5] },
    },
  };
}

/** The photo once for each word, darker where the decoder looked less. */
export async function regionsHtml(photo: Buffer, { sequence, words }: Inspection): Promise<string> {
  if (!sequence.some(({ box }) => box))
    return '<p>The places of this model’s regions in the picture are not known.</p>';
  const source = `data:image/jpeg;base64,${(await smallCopy(photo, THUMBNAIL)).toString('base64')}`;
  const tiles = words.map(({ word, attention }) => {
    const highest = Math.max(...attention.filter((_, place) => sequence[place].box));
    const shades = sequence.flatMap(({ box }, place) => {
      const inset = box && [box[1], 1 - box[2], 1 - box[3], box[0]].map((edge) => `${100 * edge}%`).join(' ');
      return inset
        ? `<div style="position:absolute;inset:${inset};background:rgba(0,0,0,${(0.8 * (1 - attention[place] / highest)).toFixed(2)})"></div>`
        : [];
    });
    const picture = `<div style="position:relative"><img src="${source}" alt="" style="display:block">${shades.join('')}</div>`;
    return `<div style="display:inline-block;margin:4px;text-align:center">${picture}${escapeHtml(word)}</div>`;
  });
  return `<div>${tiles.join('')}</div>`;
}
