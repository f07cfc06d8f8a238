/** The page's requests to the demo's server. This runs in the browser, and uses only what it is handed. */
import type { Dom } from '../page';
import type { ModelStatus } from './model-process';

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
