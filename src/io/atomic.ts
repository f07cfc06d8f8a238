import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readlink, rename, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { UserError } from './errors';
import { fingerprint } from './fingerprint';

export type Content = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** `name.machine-pid.uuid.partial`. Release 1 did not name the writer. */
const PARTIAL = /(?:\.([0-9a-f]{16})-(\d+))?\.[0-9a-f]{8}-[0-9a-f-]{27}\.partial$/;
/** A writer on another machine cannot be asked, and is taken for dead when its file has not grown for a day. */
const ABANDONED_MS = 24 * 3600 * 1000;
const swept = new Set<string>();

/** Names the processes whose ids this one can see. Linux containers may share a host name, but not those ids. */
async function machine(): Promise<string> {
  return fingerprint([hostname(), await readlink('/proc/self/ns/pid').catch(() => '')]);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Removes the half-written files that killed processes left in a folder. What cannot be removed is left. */
export async function sweepPartials(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const [isPartial, writer, pid] = PARTIAL.exec(name) ?? [];
    if (!isPartial) continue;
    const path = join(folder, name);
    const { mtimeMs = NaN } = (await stat(path).catch(() => undefined)) ?? {};
    const isDead = writer === (await machine()) ? !isRunning(Number(pid)) : Date.now() - mtimeMs > ABANDONED_MS;
    if (isDead) await rm(path).catch(() => undefined);
  }
}

/** Writes a file whole or not at all. Content may stream; if it throws, or the disk fills, the old file stays. */
export async function writeAtomically(path: string, content: Content): Promise<void> {
  const folder = dirname(path);
  if (!swept.has(folder)) await sweepPartials(folder);
  swept.add(folder);
  const partial = `${path}.${await machine()}-${process.pid}.${randomUUID()}.partial`;
  try {
    await mkdir(folder, { recursive: true });
    const file = await open(partial, 'w');
    try {
      await writeFile(file, content);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw explainFullDisk(path, error);
  }
}

/** The system's own message for a full disk or quota names no file. Any other error comes back as it is. */
export function explainFullDisk(path: string, error: unknown): unknown {
  if (!['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException).code ?? '')) return error;
  return new UserError(`${path}: the disk is full. What was finished is kept: free some space and run this again.`);
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`);
}
