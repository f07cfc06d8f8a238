/** A page that stands alone: its style, its script and its data are all inside it. */

const STYLE = `
body { font: 17px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 1000px; margin: 1.5rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.1rem; margin: 1rem 0 .3rem } p { margin: .5rem 0 }
[hidden] { display: none !important }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 1.5rem; align-items: start }
.quiet { color: #555; font-size: .9rem }
.caption { font-size: 1.25rem; overflow-wrap: anywhere }
img { display: block; width: 100% }
button, input { font: inherit }
button { padding: .3rem .8rem; margin: .15rem .3rem .15rem 0; border: 1px solid #666; border-radius: 6px; background: #f4f5f7; color: inherit; cursor: pointer }
button.main, button[aria-pressed=true] { background: #005a8d; border-color: #005a8d; color: white }
:focus-visible { outline: 3px solid #d55e00; outline-offset: 2px }
[role=alert] { color: #a32a00; font-weight: 600 }`;

export interface Page<Data> {
  title: string;
  style?: string;
  body: string;
  /** Runs in the browser, so it may use nothing from outside itself. It gets `data`, and must show that as text only. */
  script(data: Data): void;
  data: Data;
}

export function pageHtml<Data>({ title, style = '', body, script, data }: Page<Data>): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${STYLE}${style}</style>
<main><h1>${title}</h1>${body}</main>
<script>(${script.toString()})(${JSON.stringify(data).replaceAll('<', '\\u003c')})</script>
</html>
`;
}
