/** A page that stands alone: its style, its script and its data are all inside it. */

const STYLE = `
* { box-sizing: border-box }
body { font: 1rem/1.4 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 70rem; margin: .6rem auto; padding: 0 .75rem }
h1 { font-size: 1.3rem; margin: 0 } p { margin: .4rem 0 }
[hidden] { display: none !important }
.quiet { color: #555; font-size: .875rem }
.caption { font-size: 1.15rem; overflow-wrap: anywhere }
button, input { font: inherit }
button { padding: .25rem .7rem; border: 1px solid #666; border-radius: 6px; background: #f4f5f7; color: inherit; cursor: pointer }
button.main, button[aria-pressed=true] { background: #005a8d; border-color: #005a8d; color: white }
:focus-visible { outline: 3px solid #d55e00; outline-offset: 1px }
#problem { position: fixed; z-index: 2; inset: 0 0 auto; display: flex; flex-wrap: wrap; gap: .4rem .8rem; justify-content: center; align-items: center;
  padding: .6rem .75rem; background: #fdeee6; color: #8a2300; border-bottom: 2px solid; font-weight: 600; overflow-wrap: anywhere }
#problem:empty { padding: 0; border: 0 }`;

/** What every page's script works with. It runs in the browser, so it uses nothing from outside itself. */
export interface Dom {
  element<Kind extends HTMLElement = HTMLElement>(id: string): Kind;
  /** Strings in `content` stay text. */
  make<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    properties?: Partial<HTMLElementTagNameMap[Tag]>,
    ...content: (Node | string)[]
  ): HTMLElementTagNameMap[Tag];
  /** Shows a problem at the top of the screen, wherever the page is scrolled to. No message takes it away. */
  warn(message?: string, retry?: () => void): void;
}

function dom(): Dom {
  const element = <Kind>(id: string): Kind => document.getElementById(id) as Kind;
  const make: Dom['make'] = (tag, properties, ...content) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...content);
    return made;
  };
  const warn: Dom['warn'] = (message, retry) => {
    const button = make('button', { onclick: () => (warn(), retry?.()) }, retry ? 'Try again' : 'Close');
    element<HTMLElement>('problem').replaceChildren(...(message ? [make('span', {}, message), button] : []));
  };
  return { element, make, warn };
}

export interface Page<Data, Parts> {
  title: string;
  style?: string;
  body: string;
  /** Runs in the browser, so it may use only what it is handed. It must show `data` as text only. */
  script(data: Data, dom: Dom, parts: Parts): void;
  data: Data;
  /** Further functions for the script, under the same rule. */
  parts?: Parts;
}

export function pageHtml<Data, Parts>({ title, style = '', body, script, data, parts }: Page<Data, Parts>): string {
  const named = Object.entries(parts ?? {}).map(([name, part]) => `${name}: ${part}`);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${STYLE}${style}</style>
<main><div id="problem" role="alert"></div><h1>${title}</h1>${body}</main>
<script>(${script})(${JSON.stringify(data).replaceAll('<', '\\u003c')}, (${dom})(), { ${named.join(', ')} })</script>
</html>
`;
}
