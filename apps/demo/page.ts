/** The demo's page: one photo, and under it the captions that each model gives for each guide. */
import { pageHtml } from '../page';
import { attentionView } from './attention-script';
import { captionCards } from './cards-script';
import { type DemoData, runDemo } from './page-script';
import { serverCalls } from './server-script';

/** The page is one screen high. Only the captions scroll, so the photo stays in view. */
const STYLE = `
html { font-size: clamp(15px, min(1.5vw, 2.5vh), 30px) }
body { max-width: 90rem; margin: 0 auto } body.over { background: #e3f1fa }
main { display: flex; flex-direction: column; gap: .3rem; height: 100dvh; min-height: 32rem; padding: .4rem 0 }
p { margin: 0 } .row { display: flex; gap: .35rem; align-items: center; flex: none; padding: 4px; margin: -4px }
.row > * { flex: none } #choose, #suggestions { overflow-x: auto } #suggestions > span { flex: 1 }
#suggestions::before { content: 'Guides:' } #problem { inset: auto 0 0; border-width: 0 }
#work { display: grid; grid-template: auto auto minmax(0, 1fr) / minmax(0, 1fr); gap: .4rem 1.2rem; flex: 1; min-height: 0; --height: 27vh }
#work[inert] { opacity: .2 }
figure { margin: 0; text-align: center } figcaption { white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
#frame { position: relative; margin: auto; aspect-ratio: var(--ratio); width: min(100%, var(--height) * var(--ratio)) }
#frame img, #regions, #regions div { position: absolute; inset: 0 } #frame img { width: 100%; height: 100% }
#ask { display: grid; grid-template-columns: minmax(0, 1fr); gap: .4rem; align-content: center }
#guide { flex: 1; min-width: 0; padding: .25rem; font-size: max(1rem, 16px) } label { margin-right: .6rem; white-space: nowrap }
#cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(14rem, 100%), 1fr)); gap: .4rem; align-content: start; overflow-y: auto }
#cards:empty::before { content: 'Pick or type a few guides, and compare their captions here.'; color: #555; grid-column: 1 / -1 }
article { display: grid; grid-template: subgrid / minmax(0, 1fr); gap: .1rem; border: 1px solid #bbb; border-radius: 6px; padding: .2rem .5rem .3rem; overflow-wrap: anywhere }
article header { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 0 .5rem; align-content: start }
article header p { grid-column: 1 / -1 } mark { padding: 0 .3rem; border-radius: 4px; background: #f0e442; font-size: .875rem; font-weight: 600 }
h2 { font-size: 1.1rem; margin: 0; color: #005a8d; min-width: 0; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
article button { padding: 0 .3rem } article header > button { font-size: .875rem; min-width: 1.6rem; min-height: 1.6rem }
.words button { margin: 1px } .caption { font-size: 1.1rem } .failed { color: #8a2300 }
header:has(+ div .failed) p:has(.failed) { display: none }
#work.shaded .text:not(:only-child), #work:not(.shaded) :is(.words, #regions, #attention) { display: none }
@media (min-width: 700px) {
  #work { grid-template: auto minmax(0, 1fr) / minmax(0, 1fr) minmax(0, 1fr); --height: 42vh }
  #cards { grid-column: 1 / -1 } #suggestions { flex-wrap: wrap }
}
@media (max-width: 699px) { #choose { flex-wrap: wrap } #choose:has(~ #work:not([hidden])) { flex-wrap: nowrap } }`;

const BODY = `
<p id="intro">One photo gives a different caption for each guide. Choose a photo, drop one here, or try a sample. Your photo stays on this machine.</p>
<div id="choose" class="row" role="group" aria-label="Photos">
  <button id="browse" class="main">Choose a photo</button><input id="file" type="file" accept="image/*" hidden>
</div>
<p id="status" role="status"></p>
<div id="work" hidden>
  <figure><div id="frame"><img id="photo" alt=""><div id="regions"></div></div><figcaption id="credit" class="quiet"></figcaption></figure>
  <form id="ask" autocomplete="off">
    <div id="suggestions" class="row" role="group" aria-label="Suggested guides" aria-live="polite"></div>
    <p class="row"><input id="guide" aria-label="A guide of your own" placeholder="Type a guide, or none"><button class="main">Caption</button></p>
    <p><label><input id="force" type="checkbox"> Force the guide</label> <label><input id="shade" type="checkbox"> Show attention</label></p>
    <p id="attention" class="quiet" aria-live="polite"></p>
  </form>
  <section id="cards" tabindex="0" aria-label="Captions" aria-live="polite"></section>
</div>`;

export function demoHtml(data: DemoData): string {
  const parts = { attentionView, captionCards, serverCalls };
  return pageHtml({ title: 'Guided captioning', style: STYLE, body: BODY, script: runDemo, data, parts });
}
