import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explainFullDisk } from '../../io/atomic';
import { withLock } from '../../io/lock';

/**
 * Makes a folder whole or not at all, while other processes that want it wait. Its mode follows the umask, so that a
 * group can share a cache.
 */
export async function makeOnce(folder: string, fill: (draft: string) => Promise<void>): Promise<void> {
  if (existsSync(folder)) return;
  const drafts = `${folder}.drafts`;
  const draft = join(drafts, randomUUID());
  async function make(): Promise<void> {
    if (existsSync(folder)) return;
    for (const abandoned of await readdir(drafts)) await rm(join(drafts, abandoned), { recursive: true });
    await mkdir(draft);
    await fill(draft);
    await rename(draft, folder);
  }
  try {
    await withLock(drafts, make, { onWait: () => process.stderr.write(`Another process is making ${folder}…\n`) });
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    // A process that we waited for clears the drafts away when it is done.
    if (!existsSync(folder)) throw explainFullDisk(folder, error);
  }
  await rm(drafts, { recursive: true, force: true });
}
