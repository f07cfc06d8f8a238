/** 53 bits of hash: two of 3.3 million ids share one with a chance of 1 in 1,600. Never 0. */
export function hashId(id: string, seed = 0): number {
  let [low, high] = [0x811c9dc5 ^ seed, 0x9e3779b9 + seed];
  for (let index = 0; index < id.length; index++) {
    const code = id.charCodeAt(index);
    low = Math.imul(low ^ code, 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul(high + code, 0xc2b2ae35);
    high ^= high >>> 13;
  }
  high = Math.imul(high ^ low, 0x27d4eb2f);
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1;
}

/**
 * Millions of photo ids, each with eight flags, in under 40 bytes an id: a hash table of their hashes.
 * A `Set` of Conceptual Captions' URLs would take most of a gigabyte.
 */
export class PhotoSet {
  size = 0;
  private hashes = new Float64Array(1024);
  private flags = new Uint8Array(1024);

  constructor(private readonly seed = 0) {}

  /** Adds the photo and raises `flags` on it. Returns the flags that it had before. */
  add(image: string, flags = 0): number {
    if (2 * this.size >= this.hashes.length) this.grow();
    return this.insert(hashId(image, this.seed), flags);
  }

  /** The hashes of the photos, in rising order. */
  sortedHashes(): ArrayLike<number> {
    return this.hashes
      .slice()
      .sort()
      .subarray(this.hashes.length - this.size);
  }

  private insert(hash: number, flags: number): number {
    const mask = this.hashes.length - 1;
    let slot = hash & mask;
    while (this.hashes[slot] !== 0 && this.hashes[slot] !== hash) slot = (slot + 1) & mask;
    if (this.hashes[slot] === 0) this.size++;
    const before = this.flags[slot];
    this.hashes[slot] = hash;
    this.flags[slot] |= flags;
    return before;
  }

  private grow(): void {
    const { hashes, flags } = this;
    this.hashes = new Float64Array(2 * hashes.length);
    this.flags = new Uint8Array(2 * hashes.length);
    this.size = 0;
    hashes.forEach((hash, slot) => hash !== 0 && this.insert(hash, flags[slot]));
  }
}
