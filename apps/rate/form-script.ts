/** What the rating form does in the browser. Each function is sent there by itself, and uses only what it is handed. */
import type { Question, Rating } from '../../src/metrics/human';
import type { Dom } from '../page';
import type { Item } from './round';

type Ratings = Record<string, Rating>;

export interface FormData {
  round: string;
  rater: string;
  questions: Question[];
  /** Nothing here says which system wrote a caption. */
  items: Pick<Item, 'id' | 'photo' | 'guide' | 'caption'>[];
  /** Each photo's address. */
  photos: Record<string, string>;
  answers: Ratings;
  /** A served form sends each answer at once. A file keeps them in the browser, until the rater saves them. */
  served: boolean;
}

interface Kept {
  all(): Ratings;
  /** False if the browser would not keep the change, which then lasts as long as the page. */
  set(item: string, rating: Rating | undefined): boolean;
}

/** Ratings by item, in the browser's storage. Other tabs write there too, so it is read afresh for every use. */
export function ratingsKept(key: string): Kept {
  let unstored: Record<string, Rating | undefined> = {};
  function all(): Ratings {
    try {
      return { ...JSON.parse(localStorage.getItem(key) ?? '{}'), ...unstored };
    } catch {
      return unstored as Ratings;
    }
  }
  function set(item: string, rating: Rating | undefined): boolean {
    unstored[item] = rating;
    try {
      localStorage.setItem(key, JSON.stringify(all()));
      unstored = {};
      return true;
    } catch {
      return false;
    }
  }
  return { all, set };
}

interface Fields {
  show(rating: Rating): void;
  /** The choices on the questions that are asked. */
  rating(): Rating;
  /** The first question that is asked and has no choice. */
  open(): Question | undefined;
  press(event: KeyboardEvent): void;
}

/** The questions. One is always marked, and the number keys answer it, whether or not it has a choice already. */
export function questionFields(questions: Question[], { element, make }: Dom, onChange: () => void): Fields {
  let [choices, mark] = [{} as Rating, 0];
  const asked = (): Question[] => (choices.present ? questions : questions.slice(0, 1));
  const boxes = questions.map(({ name, text, choices: offered }, index) => {
    const labels = offered.map(([label, value], key) => {
      const radio = make('input', { type: 'radio', name, value: String(value), onchange: () => choose(index, value) });
      return make('label', {}, radio, ' ', make('kbd', {}, String(key + 1)), ` ${label}`);
    });
    return element('questions').appendChild(make('fieldset', {}, make('legend', {}, text), ...labels));
  });
  function draw(marked: number): void {
    mark = Math.max(0, Math.min(marked, asked().length - 1));
    boxes.forEach((box, index) => {
      box.disabled = index >= asked().length;
      box.classList.toggle('now', index === mark);
      for (const radio of Array.from(box.getElementsByTagName('input')))
        radio.checked = !box.disabled && choices[questions[index].name] === Number(radio.value);
    });
  }
  function choose(index: number, value: number | undefined): void {
    choices[questions[index].name] = value;
    draw(value === undefined ? index : index + 1);
    onChange();
  }
  return {
    show: (rating) => ((choices = { ...rating }), draw(0)),
    rating: () => Object.fromEntries(asked().map(({ name }) => [name, choices[name]])),
    open: () => asked().find(({ name }) => choices[name] === undefined),
    press(event) {
      const choice = questions[mark].choices[Number(event.key) - 1];
      const last = asked().findLastIndex(({ name }) => choices[name] !== undefined);
      if (choice) choose(mark, choice[1]);
      else if (event.key === 'Backspace' && last >= 0) choose(last, undefined);
      else if (event.key === 'ArrowUp' || event.key === 'ArrowDown') draw(mark + (event.key === 'ArrowUp' ? -1 : 1));
      else return;
      event.preventDefault();
      boxes[mark].scrollIntoView({ block: 'nearest' });
    },
  };
}

export function runForm(
  { round, rater, questions, items, photos, answers: given, served }: FormData,
  dom: Dom,
  parts: { questionFields: typeof questionFields; ratingsKept: typeof ratingsKept },
): void {
  const { element, make, warn } = dom;
  const PATIENCE_MS = 5000;
  /** A draft is an item's choices, while they differ from its saved answer. */
  const [saved, drafts] = ['', ' drafts'].map((kind) => parts.ratingsKept(`${round} ${rater}${kind}`));
  const answers = (): Ratings => (served ? given : { ...given, ...saved.all() });
  let [place, saving, atRisk] = [0, false, false];

  const fields = parts.questionFields(questions, dom, () => {
    const [{ id }, rating] = [items[place], fields.rating()];
    const isChanged = questions.some(({ name }) => rating[name] !== answers()[id]?.[name]);
    drafts.set(id, isChanged ? rating : undefined);
    warn();
  });
  /** The places of the items that have a draft. */
  function unsaved(): number[] {
    const all = drafts.all();
    return items.flatMap(({ id }, index) => (all[id] ? [index] : []));
  }
  function firstOpen(): number {
    const all = answers();
    return Math.min(
      ...unsaved(),
      [...items, undefined].findIndex((item) => !item || !all[item.id]),
    );
  }
  function showProgress(): void {
    const all = answers();
    const here = items[place] ? ` This is item ${place + 1}.` : '';
    element('progress').textContent =
      `${rater}: ${items.filter(({ id }) => all[id]).length} of ${items.length} answered.${here}`;
    element('save').textContent = saving ? 'Saving…' : 'Save and go on';
  }
  function show(index: number): void {
    const item = items[(place = index)];
    showProgress();
    [element('form').hidden, element('end').hidden, element('back').hidden] = [!item, Boolean(item), index === 0];
    scrollTo(0, 0);
    if (!item) return;
    // An image that is given a new address shows the old photo until the new one has come.
    const photo = make('img', { id: 'photo', alt: 'The photo to judge the caption by', src: photos[item.photo] });
    photo.onerror = () => photo.isConnected && warn('The photo could not be loaded.', () => show(place));
    element('photo').replaceWith(photo);
    [element('guide').textContent, element('caption').textContent] = [item.guide, item.caption || '(empty)'];
    fields.show(drafts.all()[item.id] ?? answers()[item.id] ?? {});
  }

  async function send(item: string, rating: Rating): Promise<void> {
    const body = JSON.stringify({ round, rater, item, ...rating });
    const reply = await fetch('answer', { method: 'POST', body, signal: AbortSignal.timeout(PATIENCE_MS) })
      .then((response) => response.json())
      .catch(() => ({ error: 'the server does not answer' }));
    if (reply.error) throw new Error(reply.error);
    given[item] = rating;
  }
  /** Saves the choices on screen, and does `next` only if that worked. */
  async function save(next: () => void): Promise<void> {
    if (saving) return;
    if (fields.open()) return warn(`Still open: ${fields.open()?.text}`);
    const [{ id }, rating] = [items[place], fields.rating()];
    warn();
    saving = element('questions').inert = true;
    showProgress();
    try {
      if (served) await send(id, rating);
      else if ((atRisk = !saved.set(id, rating)))
        warn('This browser keeps nothing. Save your answers as a file before you close the page.');
      drafts.set(id, undefined);
      next();
    } catch (error) {
      warn(`Not saved: ${(error as Error).message}. Your choices are kept.`, () => save(next));
    } finally {
      saving = element('questions').inert = false;
      showProgress();
    }
  }
  const goOn = (): Promise<void> => save(() => show(place + 1 < items.length ? place + 1 : firstOpen()));
  /** A whole change is saved on the way out. Half of one stays a draft. */
  function leave(next: () => void): void {
    if (unsaved().includes(place) && !fields.open()) void save(next);
    else if (!saving) next();
  }

  function download(): void {
    const [unfinished] = unsaved();
    if (unfinished !== undefined && !confirm(`Your choices on item ${unfinished + 1} are not saved. Leave them out?`))
      return show(unfinished);
    const names = questions.map(({ name }) => name);
    const who = `"${rater.replaceAll('"', '""').replace(/^[=+\-@]/, "'$&")}"`;
    const rows = Object.entries(answers()).map(([item, rating]) => [
      round,
      item,
      who,
      ...names.map((name) => rating[name]),
    ]);
    const lines = [['round', 'item', 'rater', ...names], ...rows].map((cells) => `${cells.join(',')}\n`);
    make('a', {
      href: URL.createObjectURL(new Blob(lines, { type: 'text/csv' })),
      download: `answers-${rater}.csv`,
    }).click();
    atRisk = false;
  }

  element('form').onsubmit = (event) => (event.preventDefault(), goOn());
  element('offline').hidden = served;
  // These buttons give up the focus, or Enter would press them again in place of saving.
  element('back').onclick = () => (element('back').blur(), warn(), leave(() => show(place - 1)));
  element('download').onclick = () => (element('download').blur(), leave(download));
  document.onkeydown = (event) => {
    if (!items[place] || saving || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.key !== 'Enter') return fields.press(event);
    if (event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    void goOn();
  };
  // A tab does not ask again what another has just answered.
  window.onstorage = () => {
    const isUntouched = items[place] && fields.rating().present === undefined && !unsaved().includes(place);
    if (isUntouched && answers()[items[place].id]) show(firstOpen());
    else showProgress();
  };
  window.onbeforeunload = (event) => void ((saving || atRisk || unsaved().length > 0) && event.preventDefault());
  history.scrollRestoration = 'manual';
  show(firstOpen());
}
