/** Static pictures of plotly figures, for viewers that run no scripts, such as GitHub and nbviewer. */
import { join } from 'node:path';
import { writeAtomically } from '../../src/io/atomic';
import { type Figure, PLOTLY_MIME } from '../../src/figures/plots';
import { launchChromium } from '../chromium';
import type { DisplayOutput, Notebook } from './ipynb';

export const PLOTLY_SCRIPT = require.resolve('plotly.js/dist/plotly.min.js');
const WIDTH = 860;
const WORDS_IN_A_NAME = 12;

declare const Plotly: typeof import('plotly.js');

function figuresOf(notebook: Notebook): DisplayOutput[] {
  return notebook.cells
    .flatMap(({ outputs = [] }) => outputs)
    .filter((output): output is DisplayOutput => output.output_type === 'display_data' && PLOTLY_MIME in output.data);
}

/** Writes the pictures that `addPictures` made, each named by `prefix`, its place in the notebook and its title. */
export async function savePictures(notebook: Notebook, folder: string, prefix: string): Promise<void> {
  for (const [index, { data }] of figuresOf(notebook).entries()) {
    const [png, title] = [data['image/png'], (data[PLOTLY_MIME] as Figure).layout?.title?.text ?? ''];
    const words =
      title
        .replace(/&#?\w+;/g, '')
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu) ?? [];
    const name = [prefix, index + 1, ...words.slice(0, WORDS_IN_A_NAME)].join('-');
    if (typeof png === 'string') await writeAtomically(join(folder, `${name}.png`), Buffer.from(png, 'base64'));
  }
}

/** Adds a PNG to each plotly output. Resolves to false if that takes a browser and none starts. */
export async function addPictures(notebook: Notebook): Promise<boolean> {
  const figures = figuresOf(notebook);
  if (figures.length === 0) return true;
  const browser = await launchChromium();
  if (!browser) return false;
  try {
    const page = await browser.newPage();
    await page.addScriptTag({ path: PLOTLY_SCRIPT });
    for (const { data } of figures) {
      const url = await page.evaluate(
        ({ json, width }) => {
          const figure = JSON.parse(json) as Figure;
          return Plotly.toImage(figure, { format: 'png', width, height: figure.layout?.height ?? 450 });
        },
        { json: JSON.stringify(data[PLOTLY_MIME]), width: WIDTH },
      );
      data['image/png'] = url.slice(url.indexOf(',') + 1);
    }
    return true;
  } finally {
    await browser.close();
  }
}
