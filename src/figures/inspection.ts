/** Pictures of how one caption came about. */
import type { Data } from 'plotly.js';
import sharp from 'sharp';
import type { Inspection } from '../captioning/inspect';
import { checkArgument, is } from '../io/arguments';
import { escapeHtml, escapeLabel } from './html';
import { jpegSource, PHOTO, type Photo, thumbnail } from './photos';
import { colourOf, type Figure, layoutOf } from './plots';

const THUMBNAIL = 128;
/** The room that a step's subtokens need. On a narrower screen the report lets the beam scroll sideways. */
const STEP_WIDTH = 56;
/** The brightness of a region that got no attention. */
const DARKEST = 0.2;
const INSPECTION = is.objectWith({ sequence: is.list, words: is.list });

/** A row for each word of the caption, a column for each place that the encoder read. */
export function attentionFigure(inspection: Inspection): Figure {
  checkArgument('attentionFigure', 'inspection', inspection, INSPECTION);
  const { sequence, words, guide } = inspection;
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
export function beamFigure(inspection: Inspection): Figure {
  checkArgument('beamFigure', 'inspection', inspection, is.objectWith({ beams: is.list }));
  const { beams, guide } = inspection;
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
      meta: { minWidth: STEP_WIDTH * (beams.length + 1) },
      xaxis: { ...layout.xaxis, dtick: 1 },
      yaxis: { ...layout.yaxis, dtick: 1, range: [rows + 0.3, 0.5] },
    } as Figure['layout'],
  };
}

/** The photo once for each word, darker where the decoder looked less. The shade is in the pixels, so it needs no style. */
export async function regionsHtml(photo: Photo, inspection: Inspection): Promise<string> {
  checkArgument('showRegions', 'the photo', photo, PHOTO);
  checkArgument('showRegions', 'inspection', inspection, INSPECTION);
  const regions = inspection.sequence.flatMap(({ box }, place) => (box ? [{ box, place }] : []));
  if (regions.length === 0) return '<p>The places of this model’s regions in the picture are not known.</p>';
  const { data, info } = await sharp(await thumbnail(photo, THUMBNAIL))
    .raw()
    .toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info;
  const over = Array.from({ length: width * height }, (_, pixel) => {
    const [x, y] = [((pixel % width) + 0.5) / width, (Math.floor(pixel / width) + 0.5) / height];
    return regions.filter(({ box: [left, top, right, bottom] }) => left <= x && x < right && top <= y && y < bottom);
  });
  const tiles = inspection.words.map(async ({ word, attention }) => {
    const most = (some: typeof regions): number => Math.max(0, ...some.map(({ place }) => attention[place]));
    const highest = most(regions) || 1;
    const light = over.map((some) => DARKEST + ((1 - DARKEST) * most(some)) / highest);
    const shaded = data.map((value, at) => value * light[Math.floor(at / channels)]);
    const jpeg = await sharp(shaded, { raw: { width, height, channels } }).jpeg({ quality: 85 }).toBuffer();
    const picture = `<img src="${jpegSource(jpeg)}" alt="Where the model looked for ${escapeHtml(word)}">`;
    return `<div style="display:inline-block;margin:4px;text-align:center">${picture}<br>${escapeHtml(word)}</div>`;
  });
  return `<div>${(await Promise.all(tiles)).join('')}</div>`;
}
