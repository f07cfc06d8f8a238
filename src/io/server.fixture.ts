/** Servers on this machine that stand in for the hub, a package index, their mirrors and a proxy. */
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** `requests` keeps what it was asked. With `tls` it speaks HTTPS. */
export async function listen(answer, tls?) {
  const requests = [];
  const server = tls ? createSecureServer(tls) : createServer();
  server.on('request', (request, response) => (requests.push(request), answer(request, response)));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { server, requests, origin: `http${tls ? 's' : ''}://127.0.0.1:${server.address().port}` };
}

/** Answers with the range that was asked for, and breaks off after `most` bytes of it. */
export function sendRange(request, response, bytes, most = Infinity) {
  const [range, start = 0, last] = /bytes=(\d+)-(\d*)/.exec(request.headers.range ?? '') ?? [];
  if (start >= bytes.length) return response.writeHead(416).end();
  const body = bytes.subarray(+start, last ? +last + 1 : undefined);
  response.writeHead(range ? 206 : 200, { 'content-length': body.length });
  if (body.length <= most) response.end(body);
  else response.write(body.subarray(0, most), () => request.socket.end());
}

/** A new home folder and cache for one test, with none of the settings of whoever runs it, and no notes shown. */
export function emptyHome() {
  const home = mkdtempSync(join(tmpdir(), 'home of a test '));
  for (const name of Object.keys(process.env))
    if (/^(HF_|PIP_|XDG_|CUDA_|XLA_|NETRC|GUIDED_CAPTIONING_)|_(proxy|CA_BUNDLE)$/i.test(name))
      vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', home);
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
    rmSync(home, { recursive: true });
  });
  return home;
}
