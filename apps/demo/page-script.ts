/** What the demo does in the browser. Each function is sent there by itself, and uses only what it is handed. */
import type { Suggestion } from '../../src/captioning/captioner';
import type { Dom } from '../page';
import type { attentionView } from './attention-script';
import type { captionCards } from './cards-script';
import type { Photo, serverCalls } from './server-script';

/** Without `guides`, the server suggests some. */
type Source = { credit: string; guides?: string[] };

export interface DemoData {
  /** The sample photos, by their names. */
  samples: Record<string, Source>;
  models: string[];
  maxBytes: number;
}

export function runDemo(
  { samples, models, maxBytes }: DemoData,
  dom: Dom,
  parts: { attentionView: typeof attentionView; captionCards: typeof captionCards; serverCalls: typeof serverCalls },
): void {
  const { element, make, warn } = dom;
  const input = element<HTMLInputElement>;
  const server = parts.serverCalls(dom);
  const cards = parts.captionCards(models, dom, server, parts.attentionView(dom));
  /** The photo on screen; and the ways to cancel the opening of another, and this one's suggestions. */
  let [photo, opening, suggesting] = [{} as Photo, new AbortController(), new AbortController()];
  const caption = (guide: string): void => cards.add(photo, guide.trim(), input('force').checked);

  function suggest(guides?: string[]): void {
    suggesting.abort();
    const { signal } = (suggesting = new AbortController());
    server.fill(element('suggestions'), { model: 0, doing: 'Looking for guides', signal }, async () => {
      const found = guides ?? (await server.ask<Suggestion[]>('suggest', photo, {}, signal)).map(({ guide }) => guide);
      if (found.length === 0) return [make('span', { className: 'quiet' }, 'No guide was found. Type one.')];
      return found.map((guide) => make('button', { type: 'button', onclick: () => caption(guide) }, guide));
    });
  }

  /** The old photo and its captions are dimmed until the new one is ready, and come back if it cannot be opened. */
  async function open(name: string, source: Source, read: (signal: AbortSignal) => Promise<Blob>): Promise<void> {
    opening.abort();
    const { signal } = (opening = new AbortController());
    warn();
    [element('status').textContent, element('work').inert] = [`Opening ${name}…`, true];
    try {
      const bytes = await read(signal);
      const { id, preview } = await (await server.call('photo', signal, bytes)).json();
      const image = make('img', { id: 'photo', alt: `The photo: ${name}`, src: preview });
      await image.decode();
      signal.throwIfAborted();
      photo = { id, bytes };
      cards.clear();
      element('photo').replaceWith(image);
      element('frame').style.setProperty('--ratio', String(image.naturalWidth / image.naturalHeight));
      [element('credit').textContent, element('work').hidden, element('intro').hidden] = [source.credit, false, true];
      suggest(source.guides);
    } catch (error) {
      if (signal.aborted) return;
      warn(`${name}: ${(error as Error).message}`);
    }
    [element('status').textContent, element('work').inert] = ['', false];
  }
  function openFile(file: File | undefined): void {
    if (!file) return warn('That is no file. Save the photo first, and then choose it.');
    void open(file.name, { credit: file.name }, async () => {
      if (file.size > maxBytes) throw new Error(`This file is over ${maxBytes / 1e6} MB. Choose a smaller photo.`);
      return new Blob([await file.arrayBuffer().catch(() => Promise.reject(new Error('This file cannot be read.')))]);
    });
  }

  element('browse').onclick = () => input('file').click();
  input('file').onchange = () => {
    const file = input('file').files?.[0];
    // An input that still holds a file says nothing when that file is chosen again.
    input('file').value = '';
    if (file) openFile(file);
  };
  document.ondragover = (event) => (event.preventDefault(), document.body.classList.add('over'));
  document.ondragleave = () => document.body.classList.remove('over');
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove('over');
    openFile(event.dataTransfer?.files[0]);
  };
  for (const [name, source] of Object.entries(samples)) {
    const read = async (signal: AbortSignal): Promise<Blob> => (await server.call(`samples/${name}`, signal)).blob();
    element('choose').append(make('button', { onclick: () => open(name, source, read) }, name));
  }
  element('ask').onsubmit = (event) => (event.preventDefault(), caption(input('guide').value));
  input('shade').onchange = () => void element('work').classList.toggle('shaded', input('shade').checked);
}
