/** The HTTP server of the demo and the rating form. It listens on this machine alone, and obeys only its own pages. */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { messageOf, UserError } from '../src/io/errors';
import { isObject } from '../src/io/json';

/** A page is a string, a JPEG is a Buffer, and anything else is JSON. Undefined means that there is no such thing. */
export type Reply = string | Buffer | object | undefined;

export interface Request {
  query: URLSearchParams;
  body: Buffer;
  /** Aborts when the page stops waiting for the reply. */
  signal: AbortSignal;
}

/** By method and path, as in "POST /caption". */
export type Routes = Record<string, (request: Request) => Reply | Promise<Reply>>;

export const MAX_BODY_BYTES = 200e6;
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

export function jsonIn(body: Buffer): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(body.toString());
    if (isObject(value)) return value;
  } catch {
    // Refused below.
  }
  throw new UserError('The request is no JSON object.');
}

async function answer(routes: Routes, request: IncomingMessage, signal: AbortSignal): Promise<[number, Reply]> {
  const { host = '', origin, 'content-length': length = '0', 'transfer-encoding': chunked } = request.headers;
  // Another site's page can make its own name point here, and would then count as the same origin.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host))
    return [403, { error: 'Open this page as 127.0.0.1 or localhost.' }];
  if (origin !== undefined && origin !== `http://${host}`)
    return [403, { error: "Another site's page may not use this server." }];
  if (chunked || Number(length) > MAX_BODY_BYTES)
    return [413, { error: `A request must state its length, of at most ${MAX_BODY_BYTES / 1e6} MB.` }];
  try {
    const { pathname, searchParams: query } = new URL(`http://${host}${request.url}`);
    const reply = await routes[`${request.method} ${pathname}`]?.({ query, body: await buffer(request), signal });
    return reply === undefined ? [404, { error: 'There is nothing here.' }] : [200, reply];
  } catch (error) {
    return [error instanceof UserError ? 400 : 500, { error: messageOf(error) }];
  }
}

/** Resolves to the server's address. Port 0 takes any free one. */
export async function serve(routes: Routes, port: number): Promise<string> {
  const server = createServer(async (request, response) => {
    const waiting = new AbortController();
    response.on('close', () => response.writableEnded || waiting.abort());
    const [status, reply] = await answer(routes, request, waiting.signal);
    const type =
      typeof reply === 'string'
        ? 'text/html; charset=utf-8'
        : Buffer.isBuffer(reply)
          ? 'image/jpeg'
          : 'application/json';
    response
      .writeHead(status, { ...HEADERS, 'content-type': type })
      .end(type === 'application/json' ? JSON.stringify(reply) : reply);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new UserError(`Port ${port} cannot be used (${messageOf(error)}). Choose another with --port.`);
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}
