import { expect, test } from 'vitest';
import { fromFloat16, toFloat16 } from './float16';

test('every finite half survives a round trip', () => {
  const halves = Uint16Array.from({ length: 65536 }, (_, bits) => bits).filter((bits) => (bits & 0x7c00) !== 0x7c00);
  expect(Buffer.from(toFloat16(fromFloat16(halves)).buffer).equals(Buffer.from(halves.buffer))).toBe(true);
});

test.each([
  [1, 0x3c00],
  [-2, 0xc000],
  [0.1, 0x2e66],
  [1 + 2 ** -11, 0x3c00],
  [1 + 3 * 2 ** -11, 0x3c02],
  [2 ** -24, 0x0001],
  [1e-9, 0x0000],
  [1e6, 0x7bff],
  [NaN, 0x7e00],
])('%d becomes the half %i', (value, bits) => {
  expect(toFloat16(Float32Array.of(value))[0]).toBe(bits);
});
