import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { UserError } from './errors';
import { toFloat16 } from './float16';
import { encodeHeader, openSafetensors, readTensor, writeSafetensors } from './safetensors';

const folder = mkdtempSync(join(tmpdir(), 'safetensors test '));
const path = join(folder, 'weights.safetensors');
afterAll(() => rmSync(folder, { recursive: true }));

const VALUES = Float32Array.of(1, -2.5, 0, 96);
const TENSORS = { single: { shape: [2, 2], values: VALUES }, half: { shape: [4], values: toFloat16(VALUES) } };

test('tensors and metadata come back as they were written', async () => {
  await writeSafetensors(path, TENSORS, { note: 'café' });
  const file = openSafetensors(path);
  expect(file.metadata).toEqual({ note: 'café' });
  expect(readTensor(file, 'single')).toEqual({ shape: [2, 2], values: VALUES });
  expect(readTensor(file, 'half')).toEqual({ shape: [4], values: VALUES });
  expect(() => readTensor(file, 'other')).toThrow(`${path} cannot be read: it has no tensor "other"`);
});

test.each([
  ['F64', Float64Array.from(VALUES)],
  ['BF16', Uint16Array.of(0x3f80, 0xc020, 0, 0x42c0)],
])('%s is read as float32', (dtype, data) => {
  const header = encodeHeader([{ name: 'x', dtype, shape: [4], bytes: data.byteLength }], {});
  writeFileSync(path, Buffer.concat([header, Buffer.from(data.buffer)]));
  expect(readTensor(openSafetensors(path), 'x').values).toEqual(VALUES);
});

test('a cut or damaged file is read whole or refused by name', async () => {
  await writeSafetensors(path, TENSORS);
  const whole = readFileSync(path);
  const place = fc.nat(whole.length - 1);
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('019-e.,"[]{}')));
  fc.assert(
    fc.property(fc.array(fc.tuple(place, byte), { maxLength: 3 }), fc.option(place, { freq: 2 }), (changes, cut) => {
      const bytes = Buffer.from(whole);
      for (const [at, value] of changes) bytes[at] = value;
      writeFileSync(path, bytes.subarray(0, cut ?? undefined));
      let tensors;
      try {
        const file = openSafetensors(path);
        tensors = [...file.entries.keys()].map((name) => readTensor(file, name));
      } catch (error) {
        return error instanceof UserError && error.message.startsWith(path);
      }
      return cut === null && tensors.every(({ values }) => values.length === 4);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a folder is refused by name', () => {
  expect(() => openSafetensors(folder)).toThrow(`${folder}: no such file.`);
});
