import type { HubFile } from '../io/hub';
import { DETR_WEIGHTS } from './detr';
import { SIGLIP_IMAGE_WEIGHTS } from './siglip-image';
import { SIGLIP_TEXT_WEIGHTS, SIGLIP_TOKENIZER } from './siglip-text';
import { BASES, filesOf } from './smolvlm';

/** Everything that the kit may download from the hub, but for the larger SmolVLM. */
export const MODEL_FILES: HubFile[] = [
  SIGLIP_IMAGE_WEIGHTS,
  DETR_WEIGHTS,
  SIGLIP_TEXT_WEIGHTS,
  SIGLIP_TOKENIZER,
  ...filesOf(BASES['smolvlm-256m']),
];
