import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { temporaryFolder } from '../corpus/miniatures.fixture';
import { cachePath } from '../io/paths';
import { parseStudy } from './load';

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
