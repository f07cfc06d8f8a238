/** Where a model looked. This runs in the browser, and uses only what it is handed. */
import type { Inspection } from '../../src/captioning/inspect';
import type { Dom } from '../page';

export interface AttentionView {
  /** A button for the whole caption and one for each word, which shade the photo. None if the model tells no attention. */
  buttonsFor(inspection: Inspection): HTMLButtonElement[];
  /** Takes the shading away if its caption has left the page. */
  tidy(): void;
}

export function attentionView({ element, make }: Dom): AttentionView {
  const ROWS = ['top', 'upper middle', 'lower middle', 'bottom'];
  const COLUMNS = ['far left', 'left of centre', 'right of centre', 'far right'];
  let pressed: HTMLButtonElement | undefined;

  function show({ guide, sequence }: Inspection, subject: string, attention: number[]): void {
    // With no guide, the encoder's only text is its end mark, which is left out.
    const places = sequence
      .map((place, at) => ({ ...place, share: attention[at] }))
      .filter(({ input }) => input !== 'T' || guide.trim());
    const regions = places.flatMap(({ box, share }) => (box ? [{ box, share }] : [])).sort((a, b) => b.share - a.share);
    element('regions').replaceChildren(
      ...regions.map(({ box: [left, top, right, bottom], share }, rank) => {
        const region = make('div');
        region.style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(' ');
        region.style.background = `rgb(0 0 0 / ${0.75 * (1 - share / regions[0].share)})`;
        region.style.border = rank === 0 ? '3px solid #f0e442' : '';
        return region;
      }),
    );
    const sum = (some: { share: number }[]): number => some.reduce((total, { share }) => total + share, 0);
    const parts: [string, { share: number }[]][] = [
      ['the guide', places.filter(({ input }) => input === 'T')],
      ['the whole photo', places.filter(({ input, box }) => input !== 'T' && !box)],
      ['its regions', regions],
    ];
    const shares = parts.flatMap(([name, some]) =>
      some.length > 0 ? `${Math.round((100 * sum(some)) / sum(places))}% to ${name}` : [],
    );
    const quarter = (from: number, to: number): number => Math.min(3, Math.floor(2 * (from + to)));
    const box = regions[0]?.box;
    const where = box ? ` Brightest: ${ROWS[quarter(box[1], box[3])]}, ${COLUMNS[quarter(box[0], box[2])]}.` : '';
    element('attention').textContent = `Attention for ${subject}: ${shares.join(', ')}.${where}`;
  }

  return {
    buttonsFor(inspection) {
      const { words, sequence } = inspection;
      if (words.length === 0 || sequence.length === 0) return [];
      const mean = sequence.map((_, at) => words.reduce((sum, { attention }) => sum + attention[at], 0) / words.length);
      return [{ word: 'All', attention: mean }, ...words].map(({ word, attention }, index) => {
        const button = make('button', { ariaPressed: 'false' }, word);
        button.onclick = () => {
          if (pressed) pressed.ariaPressed = 'false';
          (pressed = button).ariaPressed = 'true';
          show(inspection, index === 0 ? 'all words' : `“${word}”`, attention);
        };
        return button;
      });
    },
    tidy() {
      if (!pressed?.isConnected) for (const id of ['regions', 'attention']) element(id).replaceChildren();
    },
  };
}
