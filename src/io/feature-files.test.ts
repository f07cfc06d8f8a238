import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { UserError } from './errors';
import { openFeatureFile, type FeatureFile } from './feature-files';
import { toFloat16 } from './float16';
import { encodeHeader, openSafetensors, readTensor, writeSafetensors } from './safetensors';

const folder = mkdtempSync(join(tmpdir(), 'feature files '));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name: string, content: string | Uint8Array): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const counting = (length: number, from = 0) => Float32Array.from({ length }, (_, index) => from + index);
const base64 = (values: Float32Array) => Buffer.from(values.buffer).toString('base64');

function row(file: FeatureFile, image: string): number[] {
  const values = new Float32Array(file.shape[0] * file.shape[1]).fill(-1);
  file.read(image, values);
  return [...values];
}

function npy(values: ArrayBufferView, shape: string, { type = '<f4', fortran = 'False', version = 1 } = {}): Buffer {
  const header = `{'descr': '${type}', 'fortran_order': ${fortran}, 'shape': (${shape}), }`.padEnd(117) + '\n';
  const opening = [0x93, ...Buffer.from('NUMPY'), version, 0, header.length, 0, ...(version === 1 ? [] : [0, 0])];
  return Buffer.concat([Buffer.from(opening), Buffer.from(header), Buffer.from(values.buffer)]);
}

function bottomUpLine(id: string, boxes: number, width: number, from = 0, wrap = (text: string) => text): string {
  const columns = [counting(boxes * 4), counting(boxes * width, from)].map((values) => wrap(base64(values)));
  return [id, 640, 480, boxes, ...columns].join('\t');
}

describe('.npy', () => {
  it.each([
    ['float32', npy(counting(12), '2, 2, 3')],
    ['float16', npy(toFloat16(counting(12)), '2, 2, 3', { type: '<f2' })],
    ['float64', npy(Float64Array.from(counting(12)), '2, 2, 3', { type: '<f8' })],
    ['format 2.0', npy(counting(12), '2, 2, 3', { version: 2 })],
  ])('reads %s by id', async (_, bytes) => {
    const file = await openFeatureFile(save('regions.npy', bytes), { ids: ['a.jpg', 'b.jpg'] });
    expect(file.shape).toEqual([2, 3]);
    expect(row(file, 'b.jpg')).toEqual([6, 7, 8, 9, 10, 11]);
    expect(file.has('c.jpg')).toBe(false);
    expect(() => row(file, 'c.jpg')).toThrow(/no features for "c.jpg" \(its ids look like "a.jpg"\)/);
  });

  it('takes ids from the file beside it, as Notepad saves it, and keeps leading zeros', async () => {
    save('global.ids.txt', '\ufeff007\r\n7 \r\n\r\n');
    const file = await openFeatureFile(save('global.npy', npy(counting(4), '2, 2')));
    expect([file.shape, row(file, '007.jpg'), row(file, 'photos/7.jpg')]).toEqual([
      [1, 2],
      [0, 1],
      [2, 3],
    ]);
  });

  it.each([
    [npy(counting(4), '2, 2', { fortran: 'True' }), ['a', 'b'], /Fortran order/],
    [npy(counting(4), '2, 2', { type: '>f4' }), ['a', 'b'], /its type is '>f4'/],
    [npy(counting(4), '', { type: '|O' }), ['a', 'b'], /its type is '\|O'/],
    [npy(counting(3), '2, 2'), ['a', 'b'], /140 bytes, where its shape \[2, 2\] takes 144/],
    [npy(counting(2), '2,'), ['a', 'b'], /not \[width\] or \[regions, width\]/],
    [npy(counting(4), '2, 2'), ['a'], /1 ids for the 2 rows/],
    [npy(counting(4), '2, 2'), ['a', 'a'], /id 2, "a", is there twice/],
    [npy(counting(4), '2, 2'), undefined, /bad.ids.txt: no such file/],
    [npy(counting(4), '2, 2'), save('wide.txt', Buffer.from('é\nb\n', 'latin1')), /not UTF-8/],
  ])('names what is wrong (%#)', async (bytes, ids, message) => {
    await expect(openFeatureFile(save('bad.npy', bytes), { ids })).rejects.toThrow(message);
  });

  it('names the photo whose values are not finite', async () => {
    const file = await openFeatureFile(save('nan.npy', npy(Float32Array.of(1, NaN), '2, 1')), { ids: ['a', 'b'] });
    expect(row(file, 'a')).toEqual([1]);
    expect(() => row(file, 'b')).toThrow(/"b" has a NaN/);
  });
});

describe('safetensors', () => {
  const path = join(folder, 'own.safetensors');

  it('reads one stacked tensor, with ids', async () => {
    await writeSafetensors(path, { embeddings: { shape: [3, 2], values: toFloat16(counting(6)) } });
    expect(row(await openFeatureFile(path, { ids: ['a', 'b', 'c'] }), 'c')).toEqual([4, 5]);
  });

  it('reads a tensor for each photo, and refuses unequal shapes', async () => {
    const [a, b] = [0, 9].map((from) => ({ shape: [2], values: counting(2, from) }));
    await writeSafetensors(path, { a, b });
    expect(row(await openFeatureFile(path), 'b.png')).toEqual([9, 10]);
    await writeSafetensors(path, { a, b: { ...b, shape: [1, 2] } });
    await expect(openFeatureFile(path)).rejects.toThrow(/"b" is \[1,2\], but "a" is \[2\]/);
  });
});

describe('bottom-up TSV', () => {
  it('keeps the top 16 regions of a 1.1 MB line, and finds a COCO file name by its number', async () => {
    const lines = [bottomUpLine('7', 100, 2048), bottomUpLine('42', 36, 2048, 5)];
    const file = await openFeatureFile(save('genome.tsv.0', lines.join('\r\n') + '\r\n'));
    expect(file.shape).toEqual([16, 2048]);
    expect(row(file, 'val2014/COCO_val2014_000000000042.jpg')).toEqual([...counting(16 * 2048, 5)]);
    expect(row(file, '000000000007.jpg')).toEqual([...counting(16 * 2048)]);
    expect(file.has('0042.jpg')).toBe(false);
  });

  it("reads a header, blank lines and Python 3's b'…', and fills few regions with zeros", async () => {
    const header = '\ufeffimage_id\timage_w\timage_h\tnum_boxes\tboxes\tfeatures';
    const lines = [header, '', bottomUpLine('café', 1, 2, 3, (text) => `b'${text}'`), bottomUpLine('b', 2, 2, 1)];
    const file = await openFeatureFile(save('few.tsv', lines.join('\n')));
    expect(file.skipped).toEqual([]);
    expect(row(file, 'café')).toEqual([3, 4, ...Array(30).fill(0)]);
    expect(row(file, 'b')).toEqual([1, 2, 3, 4, ...Array(28).fill(0)]);
  });

  it('reports bad lines, and reads their neighbours', async () => {
    const good = (id: string) => bottomUpLine(id, 16, 3, id.length);
    const lines = [good('a'), good('cut').slice(0, -9), good('a'), 'x\t1', bottomUpLine('wide', 16, 4), good('last')];
    const file = await openFeatureFile(save('mixed.tsv', lines.join('\n')));
    expect(file.skipped.map((message) => /line \d+/.exec(message)?.[0])).toEqual([
      'line 2',
      'line 3',
      'line 4',
      'line 5',
    ]);
    expect(row(file, 'last')).toEqual([...counting(48, 4)]);
    expect(() => row(file, 'cut')).toThrow(/line 2: .* cut short/);
  });

  it('names a table that is something else', async () => {
    await expect(openFeatureFile(save('captions.tsv', 'a dog\thttp://a\n'))).rejects.toThrow(/line 1: 2 columns/);
    await expect(openFeatureFile(save('features.h5', ''))).rejects.toThrow(/\.npy, \.safetensors and bottom-up/);
  });
});

describe('cut and damaged files give a UserError or finite values', () => {
  const tensor = (name: string, shape: number[]) => ({ name, dtype: 'F32', shape, bytes: 48 / (4 - shape.length) });
  const safetensors = (tensors: ReturnType<typeof tensor>[]) =>
    Buffer.concat([encodeHeader(tensors, { note: 'x' }), Buffer.from(counting(12).buffer)]);
  const stacked = safetensors([tensor('features', [2, 2, 3])]);

  const damage = (bytes: Buffer) => {
    const value = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('0129-,[]{}"\t\n')));
    const edits = fc.array(fc.tuple(fc.nat(bytes.length - 1), value), { maxLength: 3 });
    return fc.tuple(edits, fc.option(fc.nat(bytes.length), { freq: 2 })).map(([edits, length]) => {
      const copy = Buffer.from(bytes);
      for (const [place, value] of edits) copy[place] = value;
      return copy.subarray(0, length ?? copy.length);
    });
  };

  async function holds(name: string, bytes: Buffer, use: (path: string) => unknown): Promise<void> {
    await use(save(name, bytes));
    const property = fc.asyncProperty(damage(bytes), async (damaged) => {
      try {
        await use(save(name, damaged));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        expect(error.message).toContain(name);
      }
    });
    await fc.assert(property, { seed: 5, numRuns: 400 });
  }

  it.each([
    ['damaged.npy', npy(counting(12), '2, 2, 3')],
    ['damaged.safetensors', stacked],
    ['named.safetensors', safetensors([tensor('a', [2, 3]), tensor('b', [2, 3])])],
    ['damaged.tsv', Buffer.from(`${bottomUpLine('a', 2, 3)}\n${bottomUpLine('b', 1, 3)}\n`)],
  ])('%s', (name, bytes) =>
    holds(name, bytes, async (path) => {
      const file = await openFeatureFile(path, { ids: ['a', 'b'] });
      expect([...row(file, 'a'), ...row(file, 'b')].every(Number.isFinite)).toBe(true);
    }),
  );

  it('the safetensors reader itself', () =>
    holds('weights.safetensors', stacked, (path) => {
      const file = openSafetensors(path);
      for (const name of file.entries.keys())
        expect(readTensor(file, name).values.byteLength).toBeLessThan(readFileSync(path).length);
    }));
});
