import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { explainFullDisk } from './atomic';
import { messageOf, UserError } from './errors';
import { Refusal } from './http';
import { withLock } from './lock';

/** Tries in a row that get no further than an earlier one. */
const ATTEMPTS = 5;
/** The hub counts requests in windows of five minutes. */
const LONGEST_WAIT_SECONDS = 600;

export interface Download {
  /** What is fetched, and what else the user can do, for messages. */
  name: string;
  advice: string;
  sha256: string;
  /** The file's bytes, without the first `from`. */
  content(from: number): AsyncIterable<Uint8Array>;
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** How long to wait after so many failures, or nothing if another try cannot help. */
function pauseAfter(error: unknown, failures: number): number | undefined {
  const backOff = 2 ** failures / 8;
  if (error instanceof UserError || (error instanceof Error && 'syscall' in error)) return undefined;
  if (!(error instanceof Refusal)) return backOff;
  if (error.status === 429) return error.seconds ?? 40 * backOff;
  return error.status >= 500 || error.status === 408 ? (error.seconds ?? backOff) : undefined;
}

/** Appends to `part` until the source has no more. */
async function fetchRest(part: string, content: Download['content']): Promise<void> {
  for (let failures = 1; ; failures++) {
    const from = sizeOf(part);
    try {
      return await writeFile(part, content(from), { flag: 'a', flush: true });
    } catch (error) {
      if (error instanceof Refusal && error.status === 416) return; // The part is as long as the file.
      if (sizeOf(part) > from) failures = 0;
      const seconds = pauseAfter(error, failures);
      if (seconds === undefined || seconds > LONGEST_WAIT_SECONDS || failures === ATTEMPTS) throw error;
      if (seconds > 2) process.stderr.write(`${messageOf(error)}. Trying again in ${seconds} s…\n`);
      await setTimeout(1000 * seconds);
    }
  }
}

/**
 * Saves a download, which reaches `path` only whole and with its checksum. One that is cut off goes on where it was,
 * in this run or the next. Of the processes that want it at once, one fetches it.
 */
export async function download(path: string, { name, advice, sha256, content }: Download): Promise<void> {
  const folder = `${path}.download`;
  const part = join(folder, 'part');
  async function fetchChecked(triesLeft: number): Promise<void> {
    await fetchRest(part, content);
    const found = await sha256Of(part);
    if (found === sha256) return rename(part, path);
    await rm(part);
    if (triesLeft === 0) throw new Error(`its SHA-256 is ${found}, not ${sha256}`);
    await fetchChecked(triesLeft - 1);
  }
  process.stderr.write(`Downloading ${name}…\n`);
  try {
    await withLock(folder, async () => existsSync(path) || fetchChecked(1));
  } catch (error) {
    if (existsSync(path)) return; // The process that we waited for has cleared the folder away.
    const cause = messageOf(explainFullDisk(path, error)).replace(/\.$/, '');
    throw new UserError(`Could not download ${name}: ${cause}. ${advice}`);
  }
  await rm(folder, { recursive: true, force: true });
}
