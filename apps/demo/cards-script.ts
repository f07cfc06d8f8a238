/** A card for each guide, with a caption from each model. This runs in the browser, and uses only what it is handed. */
import type { Inspection } from '../../src/captioning/inspect';
import type { Dom } from '../page';
import type { AttentionView } from './attention-script';
import type { Check } from './model-child';
import type { Photo, ServerCalls } from './server-script';

export interface Cards {
  /** The new card stands first, and takes the place of one that asked the same. */
  add(photo: Photo, guide: string, force: boolean): void;
  clear(): void;
}

export function captionCards(
  models: string[],
  { element, make }: Dom,
  server: ServerCalls,
  view: AttentionView,
): Cards {
  /** Each card's way off the page, which also cancels its captions, by its title. */
  const removers = new Map<string, () => void>();

  function add(photo: Photo, guide: string, force: boolean): void {
    const title = guide ? `“${guide}”${force ? ', forced' : ''}` : 'No guide';
    removers.get(title)?.();
    const [controller, close, mark] = [new AbortController(), make('button'), make('p')];
    const card = make('article', {}, make('header', {}, make('h2', { title }, title), close, mark));
    function remove(): void {
      controller.abort();
      card.remove();
      removers.delete(title);
      view.tidy();
    }
    removers.set(title, remove);
    close.onclick = () => (remove(), element('cards').focus());
    function nameCloseButton(): void {
      const isBusy = card.querySelector('[data-model]') !== null;
      [close.textContent, close.ariaLabel] = isBusy ? ['Cancel', `Cancel ${title}`] : ['×', `Remove ${title}`];
    }
    const waiting = { signal: controller.signal, onChange: nameCloseButton };

    models.forEach((name, model) => {
      const line = make('p', { className: 'caption' });
      card.append(make('div', {}, models.length > 1 ? make('p', { className: 'quiet' }, name) : '', line));
      server.fill(line, { ...waiting, model, doing: 'Writing' }, async () => {
        const inspection = await server.ask<Inspection>('caption', photo, { model, guide, force }, waiting.signal);
        const buttons = view.buttonsFor(inspection);
        // The newest caption of the first model that tells its attention shades the photo.
        if (card === element('cards').firstChild && !card.querySelector('[aria-pressed=true]')) buttons[0]?.click();
        const text = make('span', { className: 'text' }, inspection.caption);
        return buttons.length > 0 ? [text, make('span', { className: 'words' }, ...buttons)] : [text];
      });
    });
    server.fill(mark, { ...waiting, model: 0, doing: 'Checking the guide' }, async () => {
      const { unlikely } = await server.ask<Check>('check', photo, { guide }, waiting.signal);
      return unlikely ? [make('mark', {}, 'Probably not in the photo')] : [];
    });
    card.style.gridRow = `span ${card.children.length}`;
    element('cards').prepend(card);
    element('cards').scrollTop = 0;
  }
  return { add, clear: () => removers.forEach((remove) => remove()) };
}
