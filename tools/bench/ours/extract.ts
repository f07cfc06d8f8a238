import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { sizeOf } from '../../../src/io/safetensors';
import { extractFeatures } from '../../../src/vision/extraction';
import { photoFiles } from '../../../src/vision/photo-files';
import { addExtractor, extractorOf, identityOf } from '../../../src/vision/registry';
import type { ExtractSettings } from '../cases/extract';
import { serve } from '../serve';

const FEATURES = ['siglip', 'siglip-grid', 'detr-boxes', 'detr-classes', 'detr-backbone'];

serve<ExtractSettings>(async ({ folder, photos }) => {
  // The weights stay loaded from round to round, as they do over a corpus, and as the peer's do.
  for (const extractor of new Set(FEATURES.map(extractorOf))) {
    const { prepare } = await extractor.open();
    addExtractor({ ...extractor, open: async () => ({ prepare, dispose() {} }) });
  }
  const files = photoFiles(photos.map(({ path }) => path));
  const round = async (): Promise<number> =>
    (await extractFeatures(files, FEATURES, { root: mkdtempSync(join(folder, 'store-')) })).keys.size;
  // A network turns to its graph after its first few calls, so over a corpus it is the graph's speed that counts.
  for (let earlier = 0; earlier < 4; earlier++) await round();
  return { facts: Object.fromEntries(FEATURES.map((feature) => [feature, sizeOf(identityOf(feature).shape)])), round };
});
