import { hashId } from '../corpus/photo-set';

/** Each photo's key in the feature stores, in under 64 bytes a photo: a hash table by the hash of its name. */
export class KeyIndex {
  private size = 0;
  private hashes = new Float64Array(1024);
  private keys = new BigUint64Array(1024);

  get(image: string): string | undefined {
    const slot = this.slotOf(hashId(image));
    return this.hashes[slot] === 0 ? undefined : this.keys[slot].toString(16).padStart(16, '0');
  }

  set(image: string, key: string): void {
    const { hashes, keys } = this;
    if (2 * ++this.size > hashes.length) {
      [this.hashes, this.keys] = [new Float64Array(2 * hashes.length), new BigUint64Array(2 * keys.length)];
      hashes.forEach((hash, slot) => hash !== 0 && this.put(hash, keys[slot]));
    }
    this.put(hashId(image), BigInt(`0x${key}`));
  }

  private put(hash: number, key: bigint): void {
    const slot = this.slotOf(hash);
    [this.hashes[slot], this.keys[slot]] = [hash, key];
  }

  private slotOf(hash: number): number {
    const mask = this.hashes.length - 1;
    let slot = hash & mask;
    while (this.hashes[slot] !== 0 && this.hashes[slot] !== hash) slot = (slot + 1) & mask;
    return slot;
  }
}
