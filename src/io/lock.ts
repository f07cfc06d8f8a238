import { mkdir } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';

/** A holder renews its lock every few seconds. One that has not for this long was killed. */
const STALE_MS = 30_000;

export interface LockOptions {
  /** Called once, if another process holds the lock. */
  onWait?(): void;
  signal?: AbortSignal;
}

/** Does `work` while no other process that locks `folder` does its own. */
export async function withLock<T>(
  folder: string,
  work: () => Promise<T>,
  { onWait, signal }: LockOptions = {},
): Promise<T> {
  await mkdir(folder, { recursive: true });
  const { lock } = await import('proper-lockfile');
  // A lock lost to a long stall costs only repeated work, since every file is written whole.
  const settings = { stale: STALE_MS, update: STALE_MS / 10, onCompromised: () => undefined };
  for (let attempt = 0; ; attempt++) {
    const release = await lock(folder, settings).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ELOCKED') throw error;
    });
    if (release) return work().finally(() => release().catch(() => undefined));
    if (attempt === 0) onWait?.();
    await setTimeout(500, undefined, { signal });
  }
}
