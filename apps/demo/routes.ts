import { samplePhotos } from '../../src/corpus/samples';
import { messageOf, UserError } from '../../src/io/errors';
import { fingerprint } from '../../src/io/fingerprint';
import { smallCopy } from '../../src/vision/decode';
import { note } from '../cli/output';
import { jsonIn, MAX_BODY_BYTES, type Routes } from '../loopback';
import type { Task } from './model-child';
import type { ModelProcess } from './model-process';
import { demoHtml } from './page';
import { SAMPLE_GUIDES } from './sample-guides';

const PHOTOS_KEPT = 8;
const PREVIEW_SIDE = 1200;

/** The decoder's reason, without its library's words. */
function photoFault(error: unknown): UserError {
  const reason = messageOf(error).replace(/^(not a readable photo) \(.*\)\./, '$1.');
  return new UserError(reason.startsWith('its ') ? `I${reason.slice(1)}` : `This file is ${reason}`);
}

/** A model's reason, for an audience. The terminal gets what only the demo's host can act on. */
function modelFault(error: unknown): UserError {
  const reason = messageOf(error);
  const isDownload = /Could not download|HF_HUB_OFFLINE/.test(reason);
  if (error instanceof UserError && !isDownload)
    return new UserError(reason.replace(/over the \d+ subtokens that can be forced/, 'too long to force'));
  note(`warning: ${reason}`);
  return new UserError(
    `${isDownload ? 'A model could not be downloaded' : 'The model failed'}. The terminal says why.`,
  );
}

function run(model: ModelProcess, task: Task, signal: AbortSignal): Promise<object> {
  return model.run(task, signal).catch((error) => Promise.reject(signal.aborted ? error : modelFault(error)));
}

/** Photos stay in memory, and never reach the disk. */
export function demoRoutes(models: readonly ModelProcess[]): Routes {
  const [samples, photos] = [samplePhotos(), new Map<unknown, Buffer>()];
  const offered = Object.entries(SAMPLE_GUIDES).map(([name, guides]) => [
    name,
    { credit: samples[name].credit, guides },
  ]);
  function photoOf(id: unknown): Buffer {
    const photo = photos.get(id);
    if (!photo) throw new UserError('The server no longer has this photo. Choose it again.');
    return photo;
  }
  const firstReady = (): ModelProcess => models.find(({ status }) => status.state === 'ready') ?? models[0];
  return {
    ...Object.fromEntries(Object.entries(samples).map(([name, { photo }]) => [`GET /samples/${name}`, () => photo])),
    'GET /': () =>
      demoHtml({
        samples: Object.fromEntries(offered),
        models: models.map(({ name }) => name),
        maxBytes: MAX_BODY_BYTES,
      }),
    'GET /status': () => models.map(({ status }) => status),
    'POST /photo': async ({ body }) => {
      const preview = await smallCopy(body, PREVIEW_SIDE).catch((error) => Promise.reject(photoFault(error)));
      const id = fingerprint(body);
      photos.delete(id);
      if (photos.set(id, body).size > PHOTOS_KEPT) photos.delete(photos.keys().next().value);
      return { id, preview: `data:image/jpeg;base64,${preview.toString('base64')}` };
    },
    'POST /suggest': ({ body, signal }) =>
      run(firstReady(), { kind: 'suggest', photo: photoOf(jsonIn(body).photo) }, signal),
    'POST /check': ({ body, signal }) => {
      const { photo, guide = '' } = jsonIn(body);
      return run(firstReady(), { kind: 'check', photo: photoOf(photo), guide: String(guide) }, signal);
    },
    'POST /caption': ({ body, signal }) => {
      const { photo, guide = '', force, model = 0 } = jsonIn(body);
      const chosen = models.find((_, index) => index === model);
      if (!chosen) throw new UserError(`"model" must be a number from 0 to ${models.length - 1}. Reload the page.`);
      return run(
        chosen,
        { kind: 'caption', photo: photoOf(photo), guide: String(guide), force: force === true },
        signal,
      );
    },
  };
}
