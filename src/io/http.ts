/** One HTTP request. When to make it again is decided in download.ts. */
import { unescape } from 'node:querystring';
import type { EnvHttpProxyAgent, Response } from 'undici';
import { messageOf } from './errors';

export interface Access {
  /** The header, for the address's own origin only: a redirect to another drops it. A login in the address wins. */
  authorization?: string;
  /** Certificates, or a proxy in place of those in HTTP_PROXY and HTTPS_PROXY. */
  agent?: EnvHttpProxyAgent.Options;
}

/** An answer that is not the file. `seconds` is how long the server asks us to wait. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly seconds?: number,
  ) {
    super(message);
  }
}

export const basicLogin = (user: string, password = ''): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

export const loginOf = ({ username, password }: URL): string | undefined =>
  username ? basicLogin(unescape(username), unescape(password)) : undefined;

/** From `Retry-After`, in seconds or as a date, or from the Hugging Face hub's `RateLimit`. */
function secondsToWait({ headers }: Response): number | undefined {
  const asked = headers.get('retry-after') ?? /\bt=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1] ?? '';
  const seconds = /^\d+$/.test(asked) ? Number(asked) : Math.ceil((Date.parse(asked) - Date.now()) / 1000);
  return seconds >= 0 ? seconds : undefined;
}

/** Follows redirects. No message holds a login or a query, which may be a signature. */
export async function request(address: string, { authorization, agent }: Access, range?: string): Promise<Response> {
  const { fetch, EnvHttpProxyAgent } = await import('undici');
  const url = new URL(address);
  const login = loginOf(url) ?? authorization;
  url.username = url.password = '';
  const response = await fetch(url, {
    headers: { ...(login && { authorization: login }), ...(range && { range }) },
    // Proxies commonly refuse a tunnel to any port but HTTPS's.
    dispatcher: new EnvHttpProxyAgent({ proxyTunnel: false, ...agent }),
  }).catch((error: Error) => {
    throw new Error(`${url.origin} did not answer (${messageOf(error.cause ?? error)})`);
  });
  if (response.ok) return response;
  await response.body?.cancel();
  const { status } = response;
  const [place, seconds] = [new URL(response.url), secondsToWait(response)];
  const hint = status === 401 ? (login ? ' to the token or password that was sent' : ', and wants a login') : '';
  const wait = seconds ? `, and asks to wait ${seconds} s` : '';
  throw new Refusal(`${place.origin}${place.pathname} answered ${status}${hint}${wait}`, status, seconds);
}

/** The bytes at an address from `start` to before `end`, whether or not the server knows ranges. */
export async function* fetchBytes(
  address: string,
  access: Access,
  start = 0,
  end = Infinity,
): AsyncGenerator<Uint8Array> {
  const last = end < Infinity ? end - 1 : '';
  const response = await request(address, access, start > 0 || last ? `bytes=${start}-${last}` : undefined);
  let position = response.status === 206 ? start : 0;
  try {
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      yield chunk.subarray(Math.max(0, start - position), end - position);
      position += chunk.length;
      if (position >= end) return;
    }
  } catch (error) {
    throw new Error(`${new URL(response.url).origin} broke off (${messageOf((error as Error).cause ?? error)})`);
  }
}
