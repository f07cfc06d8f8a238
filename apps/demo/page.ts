/** The demo's page: a photo and a guide in; the caption, and where the model looked, out. */
import type { Suggestion } from '../../src/captioning/captioner';
import type { Inspection } from '../../src/captioning/inspect';
import { pageHtml } from '../page';

const STYLE = `
#drop { border: 2px dashed #777; border-radius: 8px; padding: .6rem 1rem; margin: .8rem 0 } #drop.over { background: #e3f1fa }
#frame { position: relative; margin-top: 1rem } #regions div { position: absolute; box-sizing: border-box }
#guide { width: 55%; padding: .3rem }`;

const BODY = `
<p class="quiet">A caption about what you ask for. The model describes a guide even when it is not in the photo. Your photo stays on this machine.</p>
<div id="drop">
  <label>Drop a photo here, or choose one: <input id="file" type="file" accept="image/*"></label>
  <p id="samples" role="group" aria-label="Sample photos">Or try a sample: </p>
</div>
<p id="problem" role="alert"></p>
<p id="status" role="status" class="quiet"></p>
<div id="work" class="columns" hidden>
  <div><div id="frame"><img id="photo" alt="Your photo"><div id="regions"></div></div><p id="credit" class="quiet"></p></div>
  <div>
    <h2 id="pick">Pick a guide</h2>
    <div id="suggestions" role="group" aria-labelledby="pick"></div>
    <form id="ask">
      <p><label for="guide">Or type one; leave it empty for none</label><br><input id="guide" autocomplete="off"> <button class="main">Caption</button></p>
      <label><input id="force" type="checkbox"> Force the guide into the caption</label>
    </form>
    <h2>Caption</h2>
    <p id="caption" class="caption" aria-live="polite"></p>
    <h2 id="looked">Where the model looked</h2>
    <div id="words" role="group" aria-labelledby="looked"></div>
    <p id="attention" aria-live="polite"></p>
    <p class="quiet">Brighter regions got more of the decoder's attention. That hints at what it used, and proves nothing.</p>
  </div>
</div>`;

function runDemo(samples: Record<string, string>): void {
  const element = (id: string): HTMLInputElement => document.getElementById(id) as HTMLInputElement;
  const say = (id: string, text: string): void => void (element(id).textContent = text);
  let [photo, latest] = ['', 0];

  async function post<Reply>(path: string, body: BodyInit): Promise<Reply> {
    const response = await fetch(path, { method: 'POST', body });
    const reply = await response.json();
    if (!response.ok) throw new Error(reply.error);
    return reply as Reply;
  }
  function attempt(work: () => Promise<void>): void {
    say('problem', '');
    work().catch((error: Error) => (say('problem', error.message), say('status', '')));
  }
  /** Of a group's buttons, the one last used is shown as pressed. */
  function button(group: string, text: string, action: () => void): HTMLButtonElement {
    const made = element(group).appendChild(
      Object.assign(document.createElement('button'), { textContent: text, ariaPressed: 'false' }),
    );
    made.onclick = () => {
      element(group)
        .querySelectorAll('button')
        .forEach((each) => (each.ariaPressed = String(each === made)));
      action();
    };
    return made;
  }

  function showAttention({ sequence }: Inspection, subject: string, attention: number[]): void {
    const regions = sequence
      .flatMap(({ box }, place) => (box ? [{ box, share: attention[place] }] : []))
      .sort((a, b) => b.share - a.share);
    element('regions').replaceChildren(
      ...regions.map(({ box: [left, top, right, bottom], share }, rank) => {
        const region = document.createElement('div');
        region.style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(' ');
        region.style.background = `rgb(0 0 0 / ${0.75 * (1 - share / regions[0].share)})`;
        region.style.border = rank === 0 ? '3px solid #f0e442' : '';
        return region;
      }),
    );
    const percent = (has: (place: Inspection['sequence'][number]) => unknown): number =>
      Math.round(100 * sequence.reduce((sum, place, at) => sum + (has(place) ? attention[at] : 0), 0));
    const third = (from: number, to: number): number => Math.min(2, Math.floor(1.5 * (from + to)));
    const box = regions[0]?.box;
    const where = box
      ? `, most of all to the ${['top', 'middle', 'bottom'][third(box[1], box[3])]} ${['left', 'centre', 'right'][third(box[0], box[2])]}`
      : '';
    const [toGuide, toRegions] = [percent(({ input }) => input === 'T'), percent(({ box }) => box)];
    say(
      'attention',
      `For ${subject}, ${toGuide}% went to the guide, ${100 - toGuide - toRegions}% to the photo as a whole, and ${toRegions}% to its regions${where}.`,
    );
  }

  async function caption(): Promise<void> {
    const asked = ++latest;
    const inspection = await post<Inspection>(
      'caption',
      JSON.stringify({ photo, guide: element('guide').value, force: element('force').checked }),
    );
    if (asked !== latest) return;
    const { words, sequence } = inspection;
    say('caption', inspection.caption);
    element('words').replaceChildren();
    const mean = sequence.map(
      (_, place) => words.reduce((sum, { attention }) => sum + attention[place], 0) / words.length,
    );
    button('words', 'All words', () => showAttention(inspection, 'the whole caption', mean)).click();
    for (const { word, attention } of words)
      button('words', word, () => showAttention(inspection, `“${word}”`, attention));
  }

  async function open(bytes: Blob, credit: string): Promise<void> {
    say('status', 'Looking at the photo…');
    const opened = await post<{ id: string; preview: string }>('photo', bytes);
    [photo, element('photo').src, element('guide').value] = [opened.id, opened.preview, ''];
    say('credit', credit);
    element('suggestions').replaceChildren();
    await caption();
    element('work').hidden = false;
    const suggestions = await post<Suggestion[]>('suggest', JSON.stringify({ photo }));
    if (photo !== opened.id) return;
    element('suggestions').replaceChildren();
    for (const { guide } of suggestions)
      button('suggestions', guide, () => ((element('guide').value = guide), attempt(caption)));
    say('status', `${suggestions.length} guides to pick from.`);
  }

  const openFile = (files?: FileList | null): void => void (files?.[0] && attempt(() => open(files[0], files[0].name)));
  element('file').onchange = () => openFile(element('file').files);
  document.ondragover = (event) => (event.preventDefault(), element('drop').classList.add('over'));
  document.ondragleave = () => element('drop').classList.remove('over');
  document.ondrop = (event) => (
    event.preventDefault(),
    element('drop').classList.remove('over'),
    openFile(event.dataTransfer?.files)
  );
  element('ask').onsubmit = (event) => {
    event.preventDefault();
    element('suggestions')
      .querySelectorAll('button')
      .forEach((each) => (each.ariaPressed = String(each.textContent === element('guide').value)));
    attempt(caption);
  };
  element('force').onchange = () => attempt(caption);
  for (const [name, credit] of Object.entries(samples))
    button('samples', name, () => attempt(async () => open(await (await fetch(`samples/${name}`)).blob(), credit)));
}

/** `samples` has each sample photo's credit, by its name. */
export function demoHtml(samples: Record<string, string>): string {
  return pageHtml({ title: 'Guided captioning', style: STYLE, body: BODY, script: runDemo, data: samples });
}
