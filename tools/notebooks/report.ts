/** Executed notebooks as one HTML page that needs no network. */
import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { marked } from 'marked';
import { escapeHtml } from '../../src/figures/html';
import { type Figure, PLOTLY_MIME } from '../../src/figures/plots';
import { type Cell, isSolution, type Notebook, type Output, type Text, textOf } from './ipynb';
import { narrowLayout } from './narrow';
import { PLOTLY_SCRIPT } from './pictures';

export interface Executed {
  name: string;
  notebook: Notebook;
  seconds: number;
  /** Where it stopped, and why. */
  failure?: string;
}

const STYLE = `
body { font: 16px/1.55 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 900px; margin: 2rem auto; padding: 0 1rem }
article + article { border-top: 2px solid #ddd; margin-top: 3rem }
pre { font-size: 13px; padding: .7rem .9rem; overflow-x: auto }
pre.source { background: #f4f5f7; border-radius: 4px; white-space: pre-wrap; overflow-wrap: anywhere }
pre.stream { border-left: 3px solid #ddd; max-height: 22rem; overflow-y: auto }
.failure { border-left: 3px solid #d55e00; white-space: pre-wrap }
.output { overflow-x: auto }
code { overflow-wrap: anywhere }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: .8rem 0; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #ddd }
img { max-width: 100% }
summary { cursor: pointer }
nav { font-size: 14px; color: #555 }`;

const DRAW_FIGURES = `
const phone = matchMedia('(max-width: 640px)');
phone.onchange = () => {
  for (const place of document.querySelectorAll('[data-figure]')) {
    const { narrow, ...figure } = JSON.parse(place.dataset.figure);
    const config = { responsive: true, displaylogo: false, displayModeBar: phone.matches ? false : 'hover' };
    const layout = phone.matches ? narrow : figure.layout;
    place.style.minWidth = Math.min(layout?.meta?.minWidth ?? 0, 860) + 'px';
    place.style.height = (layout?.height ?? 450) + 'px';
    Plotly.newPlot(place, { ...figure, layout, config });
  }
};
phone.onchange();`;

export function reportHtml(notebooks: readonly Executed[]): string {
  const contents = notebooks.map(
    ({ name, seconds, failure }, index) =>
      `<a href="#notebook-${index}">${escapeHtml(name)}</a> (${failure ? 'failed' : `ran in ${Math.round(seconds)} s`})`,
  );
  const articles = notebooks.map(({ notebook, failure }, index) => {
    const notice = failure ? `<pre class="failure">${escapeHtml(failure)}</pre>` : '';
    return `<article id="notebook-${index}">${notice}${notebook.cells.map(cellHtml).join('\n')}</article>`;
  });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Guided captioning: report</title>
<style>${STYLE}</style>
<nav>${contents.join(' · ')}</nav>
${articles.join('\n')}
<script>${readFileSync(PLOTLY_SCRIPT, 'utf8')}</script>
<script>${DRAW_FIGURES}</script>
</html>
`;
}

function cellHtml(cell: Cell): string {
  const source = textOf(cell.source);
  if (cell.cell_type === 'markdown') return marked.parse(source, { async: false });
  const html = `<pre class="source">${escapeHtml(source)}</pre>${(cell.outputs ?? []).map(outputHtml).join('')}`;
  return isSolution(cell) ? `<details><summary>Solution</summary>${html}</details>` : html;
}

function outputHtml(output: Output): string {
  if (output.output_type === 'stream') return streamHtml(textOf(output.text));
  const { data } = output;
  const text = (type: string): string => textOf(data[type] as Text);
  if (PLOTLY_MIME in data) {
    const figure = data[PLOTLY_MIME] as Figure;
    const json = JSON.stringify({ ...figure, narrow: narrowLayout(figure) });
    return `<div class="output"><div data-figure="${escapeHtml(json)}"></div></div>`;
  }
  if ('text/html' in data) return `<div class="output">${text('text/html')}</div>`;
  if ('text/markdown' in data) return marked.parse(text('text/markdown'), { async: false });
  if ('image/svg+xml' in data)
    return `<img alt="" src="data:image/svg+xml,${encodeURIComponent(text('image/svg+xml'))}">`;
  const image = Object.keys(data).find((type) => type.startsWith('image/'));
  if (image) return `<img alt="" src="${escapeHtml(`data:${image};base64,${text(image)}`)}">`;
  return streamHtml('text/plain' in data ? text('text/plain') : `(${Object.keys(data).join(', ')}: open the notebook)`);
}

/** As a terminal leaves it: a carriage return starts its line again. */
function streamHtml(text: string): string {
  const lines = stripVTControlCharacters(text).split(/\r?\n/);
  return `<pre class="stream">${escapeHtml(lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n'))}</pre>`;
}
