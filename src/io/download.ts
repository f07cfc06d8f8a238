import { createHash } from 'node:crypto';
import { writeAtomically } from './atomic';
import { messageOf, UserError } from './errors';

const ATTEMPTS = 3;

/** The body of a URL, or of a range of its bytes (end excluded). Honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY. */
export async function* fetchBytes(address: string, range?: [number, number]): AsyncGenerator<Uint8Array> {
  const { fetch, EnvHttpProxyAgent } = await import('undici');
  const url = new URL(address);
  const headers: Record<string, string> = range ? { range: `bytes=${range[0]}-${range[1] - 1}` } : {};
  if (url.username) {
    headers.authorization = `Basic ${btoa(decodeURIComponent(`${url.username}:${url.password}`))}`;
    url.username = url.password = '';
  }
  const response = await fetch(url, { headers, dispatcher: new EnvHttpProxyAgent() }).catch((error: Error) => {
    throw new Error(`${url.origin} did not answer (${messageOf(error.cause ?? error)})`);
  });
  if (response.status !== (range ? 206 : 200) || !response.body) {
    await response.body?.cancel();
    throw new Error(response.ok && range ? `${url} is not served in ranges` : `${url} answered ${response.status}`);
  }
  try {
    yield* response.body;
  } catch (error) {
    throw new Error(`${url.origin} broke off (${messageOf((error as Error).cause ?? error)})`);
  }
}

export interface Download {
  /** What is fetched, and what else the user can do, for messages. */
  name: string;
  advice: string;
  sha256: string;
  content(): AsyncIterable<Uint8Array>;
}

/** Saves a download. One that is cut off or fails its checksum never reaches `path`, and is fetched again. */
export async function download(path: string, { name, advice, sha256, content }: Download): Promise<void> {
  async function* checked(): AsyncGenerator<Uint8Array> {
    const hash = createHash('sha256');
    for await (const chunk of content()) {
      hash.update(chunk);
      yield chunk;
    }
    const found = hash.digest('hex');
    if (found !== sha256) throw new Error(`its SHA-256 is ${found}, not ${sha256}`);
  }
  process.stderr.write(`Downloading ${name}…\n`);
  for (let attempt = 1; ; attempt++) {
    try {
      return await writeAtomically(path, checked());
    } catch (error) {
      if (attempt === ATTEMPTS || error instanceof UserError)
        throw new UserError(`Could not download ${name}: ${messageOf(error).replace(/\.$/, '')}. ${advice}`);
    }
  }
}
