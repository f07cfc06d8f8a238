/** The paper's rating form (section 5.3). It is the same page whether it is served or sent as a file. */
import { QUESTIONS, type Question, type Rating } from '../../src/metrics/human';
import type { Answer } from './answers';
import { type Item, itemsFor, type Round } from './round';
import { pageHtml } from '../page';

interface FormData {
  round: string;
  rater: string;
  questions: Question[];
  /** Nothing here says which system wrote a caption. */
  items: Pick<Item, 'id' | 'photo' | 'guide' | 'caption'>[];
  /** Each photo's address. */
  photos: Record<string, string>;
  answers: Record<string, Rating>;
  /** A served form sends each answer at once. A file keeps them in the browser, until the rater saves them. */
  served: boolean;
}

const STYLE = `
fieldset { border: 2px solid #ddd; border-radius: 6px; margin: .6rem 0 } fieldset.now { border-color: #005a8d }
fieldset:disabled { color: #6b6b6b } label { display: inline-block; margin-right: 1rem }
kbd { border: 1px solid #888; border-radius: 3px; padding: 0 .3rem; font-size: .8rem }`;

const BODY = `
<p id="progress" role="status" class="quiet"></p>
<form id="form" class="columns">
  <img id="photo" alt="The photo to judge the caption by">
  <div>
    <p class="caption" aria-live="polite">Guide: <strong id="guide"></strong><br>Caption: <strong id="caption"></strong></p>
    <div id="questions"></div>
    <button class="main">Save and go on</button>
    <p class="quiet"><kbd>1</kbd> <kbd>2</kbd> <kbd>3</kbd> answer the marked question. <kbd>Enter</kbd> saves. <kbd>Backspace</kbd> takes back the last choice.</p>
  </div>
</form>
<p id="end" hidden>That was the last item. Thank you.</p>
<p id="problem" role="alert"></p>
<button id="back">Previous item</button>
<p id="offline" hidden><button id="download">Save my answers as a file</button> This browser keeps your answers until then. Send that file back.</p>`;

function runForm({ round, rater, questions, items, photos, answers, served }: FormData): void {
  const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
  const make = <Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    ...content: (Node | string)[]
  ): HTMLElementTagNameMap[Tag] => {
    const made = document.createElement(tag);
    made.append(...content);
    return made;
  };
  const storeKey = `${round} ${rater}`;
  try {
    if (!served) Object.assign(answers, JSON.parse(localStorage.getItem(storeKey) ?? '{}'));
  } catch {
    element('problem').textContent =
      'This browser keeps nothing: save your answers as a file before you close the page.';
  }
  const firstOpen = (): number => [...items, undefined].findIndex((item) => !item || !answers[item.id]);
  let [place, draft, saving] = [firstOpen(), {} as Rating, false];
  const asked = (): Question[] => (draft.present ? questions : questions.slice(0, 1));
  const current = (): Question | undefined => asked().find(({ name }) => draft[name] === undefined);

  const fields = questions.map((question) => {
    const radios = question.choices.map(([, value]) =>
      Object.assign(make('input'), { type: 'radio', name: question.name, onchange: () => choose(question, value) }),
    );
    const labels = radios.map((radio, index) =>
      make('label', radio, ' ', make('kbd', String(index + 1)), ` ${question.choices[index][0]}`),
    );
    return {
      question,
      radios,
      box: element('questions').appendChild(make('fieldset', make('legend', question.text), ...labels)),
    };
  });
  function choose({ name }: Question, value: number | undefined): void {
    draft[name] = value;
    for (const { question, radios, box } of fields) {
      box.disabled = !asked().includes(question);
      box.classList.toggle('now', question === current());
      radios.forEach(
        (radio, index) => (radio.checked = !box.disabled && draft[question.name] === question.choices[index][1]),
      );
    }
  }
  function show(index: number): void {
    const item = items[(place = index)];
    const answered = items.filter(({ id }) => answers[id]).length;
    element('progress').textContent =
      `${rater}: ${answered} of ${items.length} answered${item ? `. This is item ${index + 1}.` : '.'}`;
    [element('form').hidden, element('end').hidden, element('back').hidden] = [!item, Boolean(item), index === 0];
    if (!item) return;
    (element('photo') as HTMLImageElement).src = photos[item.photo];
    [element('guide').textContent, element('caption').textContent] = [item.guide, item.caption];
    draft = { ...answers[item.id] };
    choose(questions[0], draft.present);
  }
  async function save(): Promise<void> {
    if (current()) throw new Error(`Still open: ${current()?.text}`);
    const [{ id }, rating] = [items[place], Object.fromEntries(asked().map(({ name }) => [name, draft[name]]))];
    if (served) {
      const reply = await fetch('answer', {
        method: 'POST',
        body: JSON.stringify({ round, rater, item: id, ...rating }),
      }).catch(() => undefined);
      if (!reply?.ok)
        throw new Error(`Not saved: ${reply ? (await reply.json()).error : 'the server does not answer'}. Try again.`);
    }
    answers[id] = rating;
    show(place + 1 < items.length ? place + 1 : firstOpen());
    if (!served) localStorage.setItem(storeKey, JSON.stringify(answers));
  }
  function submit(event: Event): void {
    event.preventDefault();
    if (saving) return;
    [saving, element('problem').textContent] = [true, ''];
    void save()
      .catch((error: Error) => (element('problem').textContent = error.message))
      .finally(() => (saving = false));
  }

  element('form').onsubmit = submit;
  element('photo').onerror = () => (element('problem').textContent ||= 'The photo could not be loaded. Reload the page.');
  element('back').onclick = () => (show(place - 1), element('back').blur());
  element('offline').hidden = served;
  element('download').onclick = () => {
    const lines = Object.entries(answers).map(([item, rating]) => [
      round,
      item,
      `"${rater.replaceAll('"', '""').replace(/^[=+\-@]/, "'$&")}"`,
      ...questions.map(({ name }) => rating[name]),
    ]);
    const table = [['round', 'item', 'rater', ...questions.map(({ name }) => name)], ...lines].map(
      (cells) => `${cells.join(',')}\n`,
    );
    Object.assign(make('a'), {
      href: URL.createObjectURL(new Blob(table, { type: 'text/csv' })),
      download: `answers-${rater}.csv`,
    }).click();
  };
  document.onkeydown = (event) => {
    if (!items[place] || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const [question, last] = [current(), asked().findLast(({ name }) => draft[name] !== undefined)];
    const choice = question?.choices[Number(event.key) - 1];
    if (question && choice) choose(question, choice[1]);
    else if (event.key === 'Backspace' && last) choose(last, undefined);
    else if (event.key === 'Enter' && !(event.target instanceof HTMLButtonElement)) submit(event);
  };
  show(place);
}

/** `addressOf` gives a photo's path on the server, or its content as a data URL. */
export function formHtml(
  round: Round,
  rater: string,
  answers: readonly Answer[],
  served: boolean,
  addressOf: (item: Item) => string,
): string {
  const items = itemsFor(round, rater);
  const own = answers.filter((answer) => answer.rater.toLowerCase() === rater.toLowerCase());
  const data: FormData = {
    round: round.id,
    rater,
    questions: QUESTIONS,
    items: items.map(({ id, photo, guide, caption }) => ({ id, photo, guide, caption })),
    photos: Object.fromEntries(
      [...new Map(items.map((item) => [item.photo, item]))].map(([photo, item]) => [photo, addressOf(item)]),
    ),
    answers: Object.fromEntries(own.map((answer) => [answer.item, answer])),
    served,
  };
  return pageHtml({ title: 'Rate guided captions', style: STYLE, body: BODY, script: runForm, data });
}

export function ratersHtml({ raters }: Round): string {
  const script = (names: string[]): void => {
    for (const rater of names) {
      const link = Object.assign(document.createElement('a'), {
        href: `?${new URLSearchParams({ rater })}`,
        textContent: rater,
      });
      document.querySelector('ul')?.appendChild(document.createElement('li')).append(link);
    }
  };
  return pageHtml({
    title: 'Rate guided captions',
    body: '<p>Who are you? You go on where you left off.</p><ul></ul>',
    script,
    data: raters,
  });
}
