/** Files from the Python package index that pip would use here, reached as pip would reach it. Pip is not needed. */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { UserError } from './errors';
import { type Access, basicLogin, fetchBytes, loginOf, Refusal, request } from './http';

type Settings = (name: string) => string | undefined;

/** A variable such as PIP_INDEX_URL wins over the section `install` of pip's files, and that over `global`. */
function pipSettings(): Settings {
  const listed = spawnSync(process.env.PYTHON || 'python3', ['-m', 'pip', 'config', 'list'], { encoding: 'utf8' });
  const lines = [...(listed.stdout ?? '').matchAll(/^(\S+?)=['"](.*)['"]$/gm)];
  const values = new Map(lines.map(([, key, value]) => [key, value.replaceAll('\\n', ' ').trim()]));
  return (name) =>
    process.env[`PIP_${name.toUpperCase().replace('-', '_')}`] ||
    values.get(`install.${name}`) ||
    values.get(`global.${name}`);
}

function agentOf(setting: Settings): Access['agent'] {
  const read = (path?: string): Buffer | undefined =>
    path ? readFileSync(path.replace(/^~(?=\/)/, homedir())) : undefined;
  const ca = read(setting('cert') || process.env.REQUESTS_CA_BUNDLE || process.env.CURL_CA_BUNDLE);
  const client = read(setting('client-cert'));
  const proxy = setting('proxy')?.replace(/^(?!\w+:\/\/)/, 'http://');
  const tls = { ca, cert: client, key: client };
  return { connect: tls, requestTls: tls, proxyTls: { ca }, httpProxy: proxy, httpsProxy: proxy };
}

function netrcLogin({ hostname }: URL): string | undefined {
  const path = process.env.NETRC || join(homedir(), '.netrc');
  const words = existsSync(path) ? readFileSync(path, 'utf8').replace(/^\s*#.*/gm, '') : '';
  const entries = words.split(/(?:^|\s)(?=machine\s|default\s)/).map((entry) => entry.trim().split(/\s+/));
  const entry = entries.find(([key, host]) => key === 'machine' && host === hostname);
  const after = (key: string): string | undefined => (entry?.includes(key) ? entry[entry.indexOf(key) + 1] : undefined);
  return entry && basicLogin(after('login') ?? '', after('password'));
}

/** The file's link on a project's page (PEP 503). It may be relative to where a redirect led, and may be signed. */
function linkTo(file: string, html: string, page: string): URL | undefined {
  const linksOf = (tag: string): string[] =>
    [...html.matchAll(new RegExp(`<${tag}\\s[^>]*?\\bhref=(["'])(.*?)\\1`, 'gi'))].map(([, , link]) =>
      link.replace(/&(amp|#x?[\da-f]+);/gi, (_, code: string) =>
        code[0] === '#' ? String.fromCodePoint(Number(`0${code.slice(1)}`)) : '&',
      ),
    );
  const link = linksOf('a').find((each) => unescape(each.split(/[?#]/)[0]).split('/').at(-1) === file);
  return link ? new URL(link, new URL(linksOf('base')[0] ?? '', page)) : undefined;
}

/** A wheel's bytes, without the first `from`. Each call reads the page again, since a signed link expires. */
export async function* fetchWheel(file: string, from: number): AsyncGenerator<Uint8Array> {
  const setting = pipSettings();
  const agent = agentOf(setting);
  const indexes = `${setting('index-url') ?? 'https://pypi.org/simple'} ${setting('extra-index-url') ?? ''}`;
  const project = file.split('-')[0].replaceAll('_', '-');
  let failure: unknown;
  for (const index of indexes.trim().split(/\s+/)) {
    if (!URL.canParse(index)) throw new UserError("pip's index-url or extra-index-url is not a web address");
    const page = new URL(`${index.replace(/\/$/, '')}/${project}/`);
    const accessTo = (url: URL): Access => ({
      agent,
      authorization: (url.origin === page.origin && loginOf(page)) || netrcLogin(url),
    });
    const link = await request(page.href, accessTo(page)).then(
      async (response) => linkTo(file, await response.text(), response.url),
      (error: unknown) => {
        if (!(error instanceof Refusal && error.status === 404)) failure ??= error;
      },
    );
    if (link) return yield* fetchBytes(link.href, accessTo(link), from);
  }
  throw failure ?? new UserError('the package index does not list it');
}
