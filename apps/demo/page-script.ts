/** What the demo does in the browser. Each function is sent there by itself, and uses only what it is handed. */
import type { Suggestion } from '../../src/captioning/captioner';
import type { Dom } from '../page';
import type { attentionView } from './attention-script';
import type { captionCards } from './cards-script';
import type { ModelStatus } from './model-process';

export interface DemoData {
  /** Each sample photo's credit, by its name. */
  samples: Record<string, string>;
  models: string[];
  maxBytes: number;
}

export interface Photo {
  id: string;
  bytes: Blob;
}

interface Question {
  model?: number;
  guide?: string;
  force?: boolean;
}

interface Waiting {
  /** Whose loading or download to show meanwhile. */
  model: number;
  doing: string;
  signal: AbortSignal;
  onChange?(): void;
}

export interface ServerCalls {
  /** Rejects in plain words. */
  call(path: string, signal?: AbortSignal, body?: BodyInit): Promise<Response>;
  /** A request about a photo, which is sent again if the server has lost it. */
  ask<Reply>(path: string, photo: Photo, request: Question, signal: AbortSignal): Promise<Reply>;
  /** Shows progress in `place`, and then what `work` gives, or its problem with a button to try again. */
  fill(place: HTMLElement, waiting: Waiting, work: () => Promise<Node[]>): void;
}

export function serverCalls({ make }: Dom): ServerCalls {
  async function call(path: string, signal?: AbortSignal, body?: BodyInit): Promise<Response> {
    const response = await fetch(path, { method: body ? 'POST' : 'GET', body, signal }).catch(() => {
      throw new Error('The demo’s server does not answer. Start it again, and try again.');
    });
    if (!response.ok) throw new Error((await response.json()).error);
    return response;
  }
  /** A browser opens six connections to a server. Requests take turns, or those to a slow model would hold them all. */
  const turns: Record<string, Promise<Response>> = {};
  async function ask<Reply>(path: string, photo: Photo, request: Question, signal: AbortSignal): Promise<Reply> {
    const send = (): Promise<Response> => call(path, signal, JSON.stringify({ photo: photo.id, ...request }));
    const resend = (error: Error): Promise<Response> =>
      /no longer has this photo/.test(error.message)
        ? call('photo', signal, photo.bytes).then(send)
        : Promise.reject(error);
    const queue = `${path} ${request.model}`;
    turns[queue] = Promise.allSettled([turns[queue]]).then(send).catch(resend);
    return (await turns[queue]).json();
  }
  async function fill(place: HTMLElement, waiting: Waiting, work: () => Promise<Node[]>): Promise<void> {
    const sign = make('span', { className: 'quiet' }, `${waiting.doing}…`);
    Object.assign(sign.dataset, { model: waiting.model, doing: waiting.doing });
    place.replaceChildren(sign);
    waiting.onChange?.();
    function retry(): void {
      // The button is about to go, and would take the keyboard's focus with it.
      Object.assign(place, { tabIndex: -1 }).focus();
      void fill(place, waiting, work);
    }
    const content = await work().catch(({ message }: Error) => [
      make('span', { className: 'failed', role: 'alert' }, `${message} `),
      make('button', { type: 'button', onclick: retry }, 'Try again'),
    ]);
    if (waiting.signal.aborted) return;
    place.replaceChildren(...content);
    waiting.onChange?.();
  }
  async function showProgress(): Promise<void> {
    const signs = Array.from(document.querySelectorAll<HTMLElement>('[data-model]'));
    const statuses: ModelStatus[] = signs.length > 0 ? await (await call('status')).json() : [];
    for (const sign of signs) {
      const { state, download } = statuses[Number(sign.dataset.model)];
      // A model that is ready downloads only for suggestions and checks, and its captions go on meanwhile.
      const isHeldUp = download && (state === 'loading' || !sign.closest('.caption'));
      const doing = state === 'loading' ? 'Loading the model' : sign.dataset.doing;
      const size = download?.of ? ` of ${download.of}` : '';
      const text = `${doing}…${isHeldUp ? ` ${download.downloaded}${size} MB downloaded` : ''}`;
      if (sign.textContent !== text) sign.textContent = text;
    }
  }
  const poll = (): void => void showProgress().then(again, again);
  const again = (): number => window.setTimeout(poll, 500);
  poll();
  return { call, ask, fill };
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

  function suggest(): void {
    suggesting.abort();
    const { signal } = (suggesting = new AbortController());
    server.fill(element('suggestions'), { model: 0, doing: 'Looking for guides', signal }, async () => {
      const found = await server.ask<Suggestion[]>('suggest', photo, {}, signal);
      if (found.length === 0) return [make('span', { className: 'quiet' }, 'No guide was found. Type one.')];
      return found.map(({ guide }) => make('button', { type: 'button', onclick: () => caption(guide) }, guide));
    });
  }

  /** The old photo and its captions are dimmed until the new one is ready, and come back if it cannot be opened. */
  async function open(name: string, credit: string, read: (signal: AbortSignal) => Promise<Blob>): Promise<void> {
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
      [element('credit').textContent, element('work').hidden, element('intro').hidden] = [credit, false, true];
      suggest();
    } catch (error) {
      if (signal.aborted) return;
      warn(`${name}: ${(error as Error).message}`);
    }
    [element('status').textContent, element('work').inert] = ['', false];
  }
  function openFile(file: File | undefined): void {
    if (!file) return warn('That is no file. Save the photo first, and then choose it.');
    void open(file.name, file.name, async () => {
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
  for (const [name, credit] of Object.entries(samples)) {
    const read = async (signal: AbortSignal): Promise<Blob> => (await server.call(`samples/${name}`, signal)).blob();
    element('choose').append(make('button', { onclick: () => open(name, credit, read) }, name));
  }
  element('ask').onsubmit = (event) => (event.preventDefault(), caption(input('guide').value));
  input('shade').onchange = () => void element('work').classList.toggle('shaded', input('shade').checked);
}
