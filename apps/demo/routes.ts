import type { Captioner } from '../../src/captioning/captioner';
import { samplePhotos } from '../../src/corpus/samples';
import { UserError } from '../../src/io/errors';
import { fingerprint } from '../../src/io/fingerprint';
import { smallCopy } from '../../src/vision/decode';
import { jsonIn, type Routes } from '../loopback';
import { demoHtml } from './page';

const PHOTOS_KEPT = 8;
const PREVIEW_SIDE = 800;

/** Photos stay in memory, and never reach the disk. */
export function demoRoutes(captioner: Captioner): Routes {
  const [samples, photos] = [Object.entries(samplePhotos()), new Map<unknown, Buffer>()];
  let queue: Promise<unknown> = Promise.resolve();
  /** One request at a time, so that a network is loaded once. */
  const withPhoto = (id: unknown, work: (photo: Buffer) => Promise<object>): Promise<object> => {
    const photo = photos.get(id);
    if (!photo) throw new UserError('The server no longer has this photo. Choose it again.');
    const result = queue.then(() => work(photo));
    queue = result.catch(() => undefined);
    return result;
  };
  return {
    ...Object.fromEntries(samples.map(([name, { photo }]) => [`GET /samples/${name}`, () => photo])),
    'GET /': () => demoHtml(Object.fromEntries(samples.map(([name, { credit }]) => [name, credit]))),
    'POST /photo': async ({ body }) => {
      const preview = await smallCopy(body, PREVIEW_SIDE).catch((error: Error) => {
        throw new UserError(`This file is ${error.message}`);
      });
      const id = fingerprint(body);
      photos.delete(id);
      if (photos.set(id, body).size > PHOTOS_KEPT) photos.delete(photos.keys().next().value);
      return { id, preview: `data:image/jpeg;base64,${preview.toString('base64')}` };
    },
    'POST /suggest': ({ body }) => withPhoto(jsonIn(body).photo, captioner.suggest),
    'POST /caption': ({ body }) => {
      const { photo: id, guide = '', force } = jsonIn(body);
      return withPhoto(id, async (photo) => ({
        ...(await captioner.inspect(photo, String(guide), { forceGuide: force === true })),
        beams: undefined,
      }));
    },
  };
}
