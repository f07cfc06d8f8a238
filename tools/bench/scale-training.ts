/** Time and memory of a study's training, on a generated corpus of Flickr8k's size and on one of ten times that. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeAtomically } from '../../src/io/atomic';
import { UserError } from '../../src/io/errors';
import { cachePath } from '../../src/io/paths';
import { seeded } from '../../src/io/random';
import { parseStudy } from '../../src/study/load';
import { runStudy } from '../../src/study/run-study';
import { ready } from '../../src/tensor/backend';
import type { OpenExtractor } from '../../src/vision/extractor';
import { addExtractor } from '../../src/vision/registry';
import { runScript } from '../script';
import { captionedPhotos } from './captions';

const CASES = {
  'once the size': { photos: 8000, size: 'small', training: { steps: 120 } },
  'ten times the size': { photos: 80_000, size: 'small', training: { steps: 120 } },
  '2,000 steps': { photos: 8000, size: 'small', training: { steps: 2000, batchSize: 8 } },
  "the paper's size": {
    photos: 8000,
    size: 'paper',
    training: { steps: 30, batchSize: 32, rate: 3e-4, warmupSteps: 5 },
  },
};
const MEMORY_LIMIT_MB = 2000;

/** A photo is a file of a few bytes, which the extractor below does not look at. */
async function writeCorpus(folder: string, photos: number): Promise<void> {
  const captioned = await captionedPhotos({}, 2000);
  mkdirSync(folder);
  function* rows(): Generator<string> {
    for (let photo = 0; photo < photos; photo++) {
      const [image, split] = [`${photo}.jpg`, photo < 4 ? 'dev' : 'train'];
      writeFileSync(join(folder, image), image);
      for (const caption of captioned[photo % captioned.length].captions)
        yield `${JSON.stringify({ image, split, caption, guide: caption.split(' ')[1] })}\n`;
    }
  }
  await writeAtomically(join(folder, 'captions.jsonl'), rows());
}

async function measure(name: keyof typeof CASES, data: string): Promise<void> {
  const random = seeded('noise');
  const values = { G: new Float32Array(768).map(random), R_GR: new Float32Array(16 * 768).map(random) };
  const open = async (): Promise<OpenExtractor> => ({ prepare: async () => () => values, dispose() {} });
  addExtractor({ name: 'noise', version: 1, gives: { G: [1, 768], R_GR: [16, 768] }, open });
  const { photos, size, training } = CASES[name];
  const content = {
    corpora: { generated: { path: join(String(photos), 'captions.jsonl') } },
    features: { G: 'G', R_GR: 'R_GR' },
    model: { size },
    training: { ...training, evaluations: 1 },
    decoding: { width: 1, maxLength: 2 },
    tables: { scores: { rows: [{ corpus: 'generated', variant: 'T+G+R_GR' }] } },
  };
  const points: { step: number; loss: number; ms: number; megabytes: number }[] = [];
  await runStudy(await parseStudy(content, { name, file: name, data }), {
    onProgress: (_, { step, loss }) =>
      points.push({ step, loss, ms: performance.now(), megabytes: Math.round(process.memoryUsage.rss() / 1e6) }),
  });
  // The first sixth warms up, and the last point includes the checkpoint.
  const [first, last] = [points[Math.round(points.length / 6)], points[points.length - 2]];
  const peakMegabytes = Math.round((process.resourceUsage().maxRSS * 1024) / 1e6);
  const sixths = points
    .slice(0, -1)
    .filter((_, index) => index % Math.round(points.length / 6) === 0 || index === points.length - 2);
  const msPerStep = Math.round((last.ms - first.ms) / (last.step - first.step));
  console.log(
    JSON.stringify({
      name,
      msPerStep,
      peakMegabytes,
      megabytes: sixths.map(({ megabytes }) => megabytes),
      loss: sixths.map(({ loss }) => Number(loss.toFixed(2))),
    }),
  );
  if (size === 'small' && peakMegabytes >= MEMORY_LIMIT_MB)
    throw new UserError(`${name}: over ${MEMORY_LIMIT_MB} MB of memory.`);
}

runScript(async () => {
  const [name, data] = process.argv.slice(2);
  if (name) return measure(name as keyof typeof CASES, data);
  await ready();
  const folder = mkdtempSync(join(tmpdir(), 'scale-training-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  symlinkSync(cachePath('native'), join(folder, 'native'), 'junction');
  for (const photos of new Set(Object.values(CASES).map((each) => each.photos)))
    await writeCorpus(join(folder, String(photos)), photos);
  for (const each of Object.keys(CASES)) {
    const [status] = await once(
      fork(__filename, [each, folder], { env: { ...process.env, GUIDED_CAPTIONING_CACHE: folder } }),
      'exit',
    );
    process.exitCode ||= status;
  }
});
