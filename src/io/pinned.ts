/** A downloaded file is checked each time that it is read: it may have been damaged since, or be a user's own copy. */
import { createHash } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { DamagedFile, UserError } from './errors';
import { hubFile, type HubFile } from './hub';
import { cachePath } from './paths';

/** What `read` makes of the file. If it finds damage, our own copy is fetched again, and anyone else's is refused. */
export async function readPinned<T>(wanted: HubFile, read: (path: string) => Promise<T>): Promise<T> {
  const { model, revision, file } = wanted;
  const path = await hubFile(wanted);
  try {
    return await read(path);
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    if (dirname(path) !== dirname(cachePath('models', model, revision, file)))
      throw new UserError(
        `${path} is not the ${file} of the model ${model}, or is damaged: ${error.fault}. ` +
          'Put a sound copy in its place, or delete it to have it downloaded.',
      );
    process.stderr.write(`${path} is damaged: ${error.fault}. It is fetched again.\n`);
    await rm(path, { force: true });
    return read(await hubFile(wanted));
  }
}

/** A small JSON file, checked against its SHA-256. */
export function readPinnedJson(wanted: HubFile): Promise<unknown> {
  return readPinned(wanted, async (path) => {
    const bytes = await readFile(path);
    if (createHash('sha256').update(bytes).digest('hex') !== wanted.sha256)
      throw new DamagedFile(path, 'it does not match its checksum');
    return JSON.parse(bytes.toString()) as unknown;
  });
}
