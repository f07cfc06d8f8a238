/** IEEE 754 half precision, which Node 20 has no array type for. */

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);
const LARGEST_HALF = 0x7bff;

function halfOf(value: number): number {
  single[0] = value;
  const sign = (singleBits[0] >>> 16) & 0x8000;
  const magnitude = singleBits[0] & 0x7fffffff;
  if (magnitude > 0x7f800000) return 0x7e00; // NaN
  if (magnitude < 0x38800000) return sign | Math.round(Math.abs(value) * 2 ** 24); // below the smallest normal half
  const roundedToEven = magnitude + 0xfff + ((magnitude >>> 13) & 1);
  return sign | Math.min((roundedToEven - 0x38000000) >>> 13, LARGEST_HALF);
}

function valueOf(half: number): number {
  const exponent = (half >> 10) & 31;
  const fraction = half & 1023;
  const sign = half & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}

export const isFiniteHalf = (half: number): boolean => (half & 0x7fff) <= LARGEST_HALF;

let values: Float32Array | undefined;

/** Rounds to the nearest half; values past ±65,504 saturate. */
export function toFloat16(floats: Float32Array): Uint16Array {
  const halves = new Uint16Array(floats.length);
  for (let index = 0; index < floats.length; index++) halves[index] = halfOf(floats[index]);
  return halves;
}

export function fromFloat16(halves: Uint16Array, into: Float32Array = new Float32Array(halves.length)): Float32Array {
  const table = (values ??= Float32Array.from({ length: 65536 }, (_, half) => valueOf(half)));
  for (let index = 0; index < halves.length; index++) into[index] = table[halves[index]];
  return into;
}

/** A bfloat16 is the upper half of a float32. */
export function fromBfloat16(halves: Uint16Array): Float32Array {
  const bits = new Uint32Array(halves.length);
  for (let index = 0; index < halves.length; index++) bits[index] = halves[index] << 16;
  return new Float32Array(bits.buffer);
}
