import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, test, vi } from 'vitest';
import { basicLogin } from './http';
import { fetchWheel } from './package-index';
import { emptyHome, listen, sendRange } from './server.fixture';

const FILE = 'some_library-1.0+cpu-py3-none-any.whl';
const fetched = (from = 0) => text(fetchWheel(FILE, from));
const logins = ({ requests }) => requests.map(({ headers }) => headers.authorization);

/** An index whose every page links to `link`, after a file whose name only ends like ours. */
const indexWith =
  (link = `../../files/${FILE}`) =>
  (request, response) =>
    request.url.endsWith('/')
      ? response.end(`<a href="not_${FILE}">no</a>\n<a data-requires-python="&gt;=3" href='${link}#sha256=0'>yes</a>`)
      : sendRange(request, response, Buffer.from('the wheel'));

let home;

/** Stands in for a Python whose pip lists these settings. */
function pipLists(...lines) {
  writeFileSync(join(home, 'python'), `#!/bin/sh\ncat <<'END'\n${lines.join('\n')}\nEND\n`, { mode: 0o755 });
}

beforeEach(() => {
  home = emptyHome();
  vi.stubEnv('PYTHON', join(home, 'python'));
});

test('a link is relative to where the index redirects, keeps its signature, and can be resumed', async () => {
  const index = await listen((request, response) =>
    request.url.startsWith('/simple')
      ? response.writeHead(301, { location: '/moved/simple/some-library/' }).end()
      : indexWith(`../../${encodeURIComponent(FILE)}?expires=1&amp;signature=a%2Fb&#61;`)(request, response),
  );
  vi.stubEnv('PIP_INDEX_URL', `${index.origin}/simple`);
  expect(await fetched(4)).toBe('wheel');
  expect(index.requests.map(({ url }) => url)).toEqual([
    '/simple/some-library/',
    '/moved/simple/some-library/',
    `/moved/${encodeURIComponent(FILE)}?expires=1&signature=a%2Fb=`,
  ]);
});

test.each([
  ['the address', 'me:p%40ss%C3%A9@', ''],
  [
    '.netrc',
    '',
    '# machine 127.0.0.1\nmachine other login a password b\nmachine 127.0.0.1\n login me\n password p@ssé\n',
  ],
])("a login in %s goes with the page and the index's own files", async (_, login, netrc) => {
  const index = await listen(indexWith());
  writeFileSync(join(home, '.netrc'), netrc);
  vi.stubEnv('PIP_INDEX_URL', `${index.origin.replace('//', `//${login}`)}/simple/`);
  expect(await fetched()).toBe('the wheel');
  expect(logins(index)).toEqual(Array(2).fill(basicLogin('me', 'p@ssé')));
});

test('a login goes to no other server, and no message shows it or a signature', async () => {
  const store = await listen((_, response) => response.writeHead(403).end());
  const index = await listen(indexWith(`${store.origin}/${FILE}?signature=secret`));
  vi.stubEnv('PIP_INDEX_URL', index.origin.replace('//', '//me:secret@'));
  await expect(fetched()).rejects.toThrow(expect.objectContaining({ message: `${store.origin}/${FILE} answered 403` }));
  expect(logins(store)).toEqual([undefined]);
});

test("pip's files are read in its order, and its extra indexes are tried", async () => {
  const [unused, empty, extra] = [
    await listen(indexWith()),
    await listen((_, response) => response.writeHead(404).end()),
    await listen(indexWith()),
  ];
  const settings = [`global.index-url='${unused.origin}'`, `install.index-url='${empty.origin}'`];
  pipLists(...settings, `search.index-url='${unused.origin}'`);
  await expect(fetched()).rejects.toThrow('does not list it');
  pipLists(...settings, `global.extra-index-url='\\n${empty.origin}\\n${extra.origin}'`);
  expect(await fetched()).toBe('the wheel');
  expect(unused.requests).toEqual([]);
});

test("pip's proxy is used, with its login", async () => {
  const [index, proxy] = [await listen(indexWith()), await listen(indexWith())];
  pipLists(`global.index-url='${index.origin}/simple'`, `global.proxy='me:pass@${new URL(proxy.origin).host}'`);
  expect(await fetched()).toBe('the wheel');
  expect(proxy.requests[0].url).toBe(`${index.origin}/simple/some-library/`);
  expect(proxy.requests[0].headers['proxy-authorization']).toBe(basicLogin('me', 'pass'));
  expect(index.requests).toEqual([]);
});

test("pip's certificate is trusted, and its client's certificate is shown", async () => {
  const pem = join(home, 'both.pem');
  const subject = '-subj /CN=index -addext subjectAltName=IP:127.0.0.1';
  const args = `req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem ${subject}`.split(' ');
  execFileSync('openssl', args, { cwd: home, stdio: 'pipe' });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(home, name), 'utf8'));
  writeFileSync(pem, key + cert);
  const index = await listen(indexWith(), { key, cert, ca: cert, requestCert: true });
  vi.stubEnv('PIP_INDEX_URL', index.origin);
  await expect(fetched()).rejects.toThrow(/self.signed certificate/);
  pipLists("global.cert='~/cert.pem'");
  await expect(fetched()).rejects.toThrow('did not answer');
  vi.stubEnv('PIP_CLIENT_CERT', pem);
  expect(await fetched()).toBe('the wheel');
});
