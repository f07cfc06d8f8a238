import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { cachePath } from '../io/paths';
import { parseStudy } from './load';
import { runStudy } from './run-study';

/** An empty cache until the test ends. It shares the native build, and no model can be downloaded into it. */
export function temporaryCache() {
  const [cache, native] = [temporaryFolder(), cachePath('native')];
  symlinkSync(native, join(cache, 'native'), 'junction');
  vi.stubEnv('GUIDED_CAPTIONING_CACHE', cache).stubEnv('HF_HUB_OFFLINE', '1');
  onTestFinished(() => void vi.unstubAllEnvs());
  return cache;
}

/** Settings under which a run takes a moment, on features that need no weights. */
export const QUICK = {
  features: { G: 'scenes-global', R_GR: 'scenes-regions', R_FRCNN: 'scenes-detector' },
  labellers: { detector: 'scenes-detector', labeller: 'scenes-labeller' },
  model: { size: 'tiny', width: 16, feedForward: 16, heads: 2 },
  training: { steps: 4, batchSize: 8, warmupSteps: 1, evaluations: 2, devSample: 16 },
  decoding: { width: 2, maxLength: 4 },
};

export const quickFile = (changes = {}) => ({
  ...QUICK,
  corpora: { sentences: { scenes: 'sentences', size: 'smoke' } },
  tables: { scores: { rows: [{ corpus: 'sentences', variant: 'T+G' }] } },
  ...changes,
});

export const quickStudy = (changes = {}, data = '.') =>
  parseStudy(quickFile(changes), { name: 'quick', file: 'quick.json', data });

/** Also gives the notes, and the runs that took steps in this call. */
export async function watched(study, options = {}) {
  const [trained, notes] = [new Set(), []];
  const onProgress = (name, { earlier }) => void (earlier || trained.add(name));
  const result = await runStudy(study, { onProgress, onNote: (note) => notes.push(note), ...options });
  return { ...result, trained: [...trained], notes };
}

/** A table of captions with no photos behind it: `count` of them, the last `held` for dev. */
export function captionTable(count: number, held: number, first = 0): string {
  const lines = Array.from({ length: count }, (_, at) => {
    const [colour, thing] = [['red', 'blue', 'green'][at % 3], ['dog', 'cat', 'car', 'bus'][at % 4]];
    return `p${first + at}.jpg,a ${colour} ${thing} in the park,${thing},${at < count - held ? 'train' : 'dev'}\n`;
  });
  return `image,caption,guide,split\n${lines.join('')}`;
}
