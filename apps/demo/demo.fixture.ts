import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished, vi } from 'vitest';
import { packagePath } from '../../src/io/paths';
import { encodeHeader } from '../../src/io/safetensors';
import { temporaryCache } from '../../src/study/study.fixture';

/** A tiny model of drawn shapes, which needs no download, and a picture for it. */
export const [SHAPES_MODEL, SCENE] = ['model', 'scene.png'].map((name) => packagePath('tools', 'release-1', name));

/** Puts an empty cache before a hub that sends 3 MB of any file's 10, and stalls until `breakOff` makes it fail. */
export async function stallingHub() {
  const header = encodeHeader([{ name: 'vision_model.x', dtype: 'F32', shape: [2.5e6], bytes: 1e7 }], {});
  const file = Buffer.concat([header, Buffer.alloc(1e7)]);
  let isBroken = false;
  const hub = createServer(({ headers: { range } }, response) => {
    if (isBroken) return response.writeHead(404).end();
    const [from, to] = range?.match(/\d+/g).map(Number) ?? [0];
    const part = file.subarray(from, to + 1 || undefined);
    response.writeHead(range ? 206 : 200, { 'content-length': part.length }).write(part.subarray(0, 3.5e6));
    if (part.length < 3.5e6) response.end();
  });
  await once(hub.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void hub.close().closeAllConnections());
  const cache = temporaryCache();
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${hub.address().port}`).stubEnv('HF_HOME', cache);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '127.0.0.1');
  for (const name of ['HF_HUB_CACHE', 'HF_HUB_OFFLINE', 'GUIDED_CAPTIONING_MODELS']) vi.stubEnv(name, '');
  return { breakOff: () => ((isBroken = true), hub.closeAllConnections()) };
}
