import { loadCaptioner } from '../../../src/captioning/captioner';
import type { PretrainedSettings } from '../cases/pretrained';
import { serve } from '../serve';

serve<PretrainedSettings>(async ({ rounds, guide, steps }) => {
  const captioner = await loadCaptioner('prompted');
  return {
    async round() {
      const photos = rounds.shift() as string[];
      for (const photo of photos)
        await captioner.caption(photo, [guide], { width: 1, minLength: steps, maxLength: steps - 1 });
      return photos.length;
    },
  };
});
