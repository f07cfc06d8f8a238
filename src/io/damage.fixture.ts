import fc from 'fast-check';

/** Copies of a file as disks and transfers damage them: flipped bits, other characters, overwritten runs, cuts. */
export function damagedCopies(whole: Buffer): fc.Arbitrary<Buffer> {
  const place = fc.noBias(fc.nat(whole.length - 1));
  const filled = (from: number, length: number, byte: number) => (bytes: Buffer) =>
    bytes.fill(byte, Math.min(from, bytes.length), Math.min(from + length, bytes.length));
  const damage = fc.oneof(
    fc.tuple(place, fc.nat(7)).map(([at, bit]) => filled(at, 1, whole[at] ^ (1 << bit))),
    fc.tuple(place, fc.constantFrom(...Buffer.from('019ae- '))).map(([at, byte]) => filled(at, 1, byte)),
    fc.tuple(place, place, fc.constantFrom(0, 255)).map((run) => filled(...run)),
    place.map((at) => (bytes: Buffer) => bytes.subarray(0, at)),
    place.map((at) => (bytes: Buffer) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1)])),
  );
  return fc
    .array(damage, { minLength: 1, maxLength: 2 })
    .map((steps) => steps.reduce<Buffer>((bytes, step) => step(bytes), Buffer.from(whole)));
}
