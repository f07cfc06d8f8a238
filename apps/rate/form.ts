/** The paper's rating form (section 5.3). It is the same page whether it is served or sent as a file. */
import { QUESTIONS } from '../../src/metrics/human';
import { type Dom, pageHtml } from '../page';
import { type Answer, raterKey } from './answers';
import { type FormData, questionFields, ratingsKept, runForm } from './form-script';
import { type Item, itemsFor, type Round } from './round';

const TITLE = 'Rate guided captions';

/** The photo and its caption stay in view while the questions scroll. */
const STYLE = `
#form { display: grid; gap: 0 1.5rem; align-items: start }
#item { position: sticky; z-index: 1; top: 0; background: white; border-bottom: 1px solid #ddd }
#item img { display: block; width: 100%; height: 32vh; object-fit: contain }
#item .caption { font-size: 1rem; max-height: 30vh; overflow-y: auto }
fieldset { border: 2px solid #ddd; border-radius: 6px; margin: .4rem 0; padding: .1rem .5rem .3rem; scroll-margin-bottom: 3rem }
legend { float: left; width: 100%; padding: .2rem 0 0 } legend + * { clear: left }
fieldset.now { border-color: #005a8d } fieldset:disabled { color: #6b6b6b }
label { display: inline-block; padding: .25rem .8rem .25rem 0 }
kbd { border: 1px solid #888; border-radius: 3px; padding: 0 .3rem; font-size: .8rem }
@media (max-width: 699px) and (pointer: coarse) { kbd, #keys { display: none } }
@media (min-width: 700px) {
  #form { grid-template-columns: 1fr 1fr } #item { border: 0 } #item img { height: 58vh } #item .caption { font-size: 1.2rem }
}`;

const BODY = `
<p id="progress" role="status" class="quiet"></p>
<form id="form">
  <div id="item">
    <img id="photo" alt="">
    <p class="caption" aria-live="polite">Guide: <strong id="guide"></strong><br>Caption: <strong id="caption"></strong></p>
  </div>
  <div>
    <div id="questions"></div>
    <button id="save" class="main"></button>
    <p id="keys" class="quiet"><kbd>1</kbd> <kbd>2</kbd> <kbd>3</kbd> answer the marked question, and <kbd>↑</kbd> <kbd>↓</kbd> move the mark.
      <kbd>Enter</kbd> saves. <kbd>Backspace</kbd> takes back the last choice.</p>
  </div>
</form>
<p id="end" hidden>That was the last item. Thank you.</p>
<button id="back">Previous item</button>
<p id="offline" hidden><button id="download">Save my answers as a file</button> This browser keeps your answers until then. Send that file back.</p>`;

/** `addressOf` gives a photo's path on the server, or its content as a data URL. */
export function formHtml(
  round: Round,
  rater: string,
  answers: readonly Answer[],
  served: boolean,
  addressOf: (item: Item) => string,
): string {
  const items = itemsFor(round, rater);
  const own = answers.filter((answer) => raterKey(answer.rater) === raterKey(rater));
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
  const parts = { questionFields, ratingsKept };
  return pageHtml({ title: TITLE, style: STYLE, body: BODY, script: runForm, data, parts });
}

export function ratersHtml({ raters }: Round): string {
  const script = (names: string[], { element, make }: Dom): void => {
    for (const rater of names)
      element('raters').append(make('li', {}, make('a', { href: `?${new URLSearchParams({ rater })}` }, rater)));
  };
  const body = '<p>Who are you? You go on where you left off.</p><ul id="raters"></ul>';
  return pageHtml({ title: TITLE, style: 'li { margin: .6rem 0 }', body, script, data: raters });
}
