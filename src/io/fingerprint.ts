import { createHash } from 'node:crypto';

/** 64 bits of SHA-256, in hex: of bytes as they are, and of anything else as JSON. */
export function fingerprint(value: unknown): string {
  return createHash('sha256')
    .update(value instanceof Uint8Array ? value : JSON.stringify(value))
    .digest('hex')
    .slice(0, 16);
}
