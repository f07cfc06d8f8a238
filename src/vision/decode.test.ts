import { crc32 } from 'node:zlib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { UserError } from '../io/errors';
import { decodeCrops, decodePhoto } from './decode';

const [RED, GREEN, BLUE, YELLOW] = [
  [200, 40, 40],
  [40, 160, 60],
  [50, 70, 170],
  [230, 210, 60],
];
const QUARTERS = [RED, GREEN, BLUE, YELLOW];

/** A photo of four quarters, each of one colour. */
function quarters(colours = QUARTERS, width = 96, height = 64) {
  const raw = { width: 2, height: 2, channels: colours[0].length };
  return sharp(Buffer.from(colours.flat()), { raw }).resize(width, height, { fit: 'fill', kernel: 'nearest' });
}

async function expectQuarters(photo, colours = QUARTERS, tolerance = 6) {
  const { data } = await decodePhoto(photo, { width: 20, height: 20 });
  expect(data.length).toBe(20 * 20 * 3);
  const found = [105, 114, 285, 294].flatMap((pixel) => [...data.subarray(3 * pixel, 3 * pixel + 3)]);
  const off = colours.flat().map((value, index) => Math.abs(value - found[index]));
  expect(Math.max(...off), `found ${found}`).toBeLessThanOrEqual(tolerance);
}

test.each(['jpeg', 'png', 'webp', 'gif', 'tiff', 'avif'])('%s is known by its content', async (format) => {
  await expectQuarters(await quarters().toFormat(format).toBuffer());
});

test.each([
  ['progressive JPEG', () => quarters().jpeg({ progressive: true })],
  ['a palette', () => quarters().png({ palette: true })],
  ['16 bits a channel', () => quarters().toColourspace('rgb16').png()],
  ["a phone's wide colour profile", () => quarters().withIccProfile('p3').jpeg()],
])('%s gives the same colours', async (_, save) => {
  await expectQuarters(await save().toBuffer());
});

test('CMYK gives nearly the colours that went in', async () => {
  const muted = QUARTERS.map((colour) => colour.map((value) => 70 + value / 2));
  const photo = await quarters(muted).withIccProfile('cmyk').toColourspace('cmyk').jpeg().toBuffer();
  expect((await sharp(photo).metadata()).space).toBe('cmyk');
  await expectQuarters(photo, muted, 20);
});

test.each([
  [1, [RED, GREEN, BLUE, YELLOW]],
  [2, [GREEN, RED, YELLOW, BLUE]],
  [3, [YELLOW, BLUE, GREEN, RED]],
  [4, [BLUE, YELLOW, RED, GREEN]],
  [5, [RED, BLUE, GREEN, YELLOW]],
  [6, [BLUE, RED, YELLOW, GREEN]],
  [7, [YELLOW, GREEN, BLUE, RED]],
  [8, [GREEN, YELLOW, RED, BLUE]],
])('EXIF orientation %i is turned upright', async (orientation, colours) => {
  const photo = await quarters().withMetadata({ orientation }).jpeg().toBuffer();
  await expectQuarters(photo, colours);
  expect(await decodePhoto(photo, (size) => size)).toMatchObject({ width: orientation < 5 ? 96 : 64 });
});

const grey = (value) => [value, value, value];

test.each(['jpeg', 'png'])('a grey %s has three equal channels', async (format) => {
  const photo = await quarters([[0], [80], [160], [240]])
    .toColourspace('b-w')
    .toFormat(format)
    .toBuffer();
  expect((await sharp(photo).metadata()).channels).toBe(1);
  await expectQuarters(photo, [0, 80, 160, 240].map(grey));
});

test.each(['srgb', 'b-w', 'rgb16'])('transparency in %s lies on white', async (space) => {
  const black = [0, 85, 170, 255].map((alpha) => [0, 0, 0, alpha]);
  await expectQuarters(await quarters(black).toColourspace(space).png().toBuffer(), [255, 170, 85, 0].map(grey));
});

test('a photo of 48 megapixels is read, and cropped upright', async () => {
  const photo = await quarters(QUARTERS, 8000, 6000)
    .withMetadata({ orientation: 6 })
    .jpeg({ optimiseCoding: false })
    .toBuffer();
  await expectQuarters(photo, [BLUE, RED, YELLOW, GREEN]);
  const [{ data }] = await decodeCrops(photo, [[0.6, 0.1, 0.9, 0.4]], { width: 1, height: 1 });
  RED.forEach((value, channel) => expect(Math.abs(data[channel] - value)).toBeLessThanOrEqual(6));
});

test('a box with no area still gives a crop', async () => {
  const crops = await decodeCrops(await quarters().png().toBuffer(), [[1, 1, 1, 1]], { width: 1, height: 1 });
  expect([...crops[0].data]).toEqual(YELLOW);
});

test('a photo past the pixel limit is refused from its header', async () => {
  const photo = await quarters().png().toBuffer();
  for (const side of [16, 20]) photo.writeUInt32BE(20_000, side);
  photo.writeUInt32BE(crc32(photo.subarray(12, 29)), 29);
  await expect(decodePhoto(photo, { width: 8, height: 8 })).rejects.toThrow('limit of 268 megapixels');
});

test('what is no whole photo is refused', async () => {
  const whole = await Promise.all(
    ['jpeg', 'png', 'webp'].map((kind) => quarters(QUARTERS, 640, 480).toFormat(kind).toBuffer()),
  );
  const cut = whole.map((photo) => photo.subarray(0, 0.7 * photo.length));
  for (const bytes of [Buffer.alloc(0), Buffer.from('<html>404 Not Found</html>'), ...cut]) {
    const error = await decodePhoto(bytes, { width: 8, height: 8 }).catch((error) => error);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(/^not a readable photo \(.+\)/);
  }
});

/** An uncompressed TIFF of the four quarters, at 32 × 32, with samples of any type. */
function tiff(Samples, colours) {
  const bands = colours[0].length;
  const quarterOf = (pixel) => 2 * Number(pixel >= 512) + Number(pixel % 32 >= 16);
  const samples = Samples.from(
    { length: 1024 * bands },
    (_, at) => colours[quarterOf(Math.floor(at / bands))][at % bands],
  );
  const format = { U: 1, I: 2, F: 3 }[Samples.name[0]];
  const [bits, photometric] = [8 * Samples.BYTES_PER_ELEMENT, bands < 3 ? 1 : 2];
  const tags = {
    256: 32,
    257: 32,
    258: bits,
    262: photometric,
    273: 128,
    277: bands,
    279: samples.byteLength,
    339: format,
  };
  const entries = Object.entries(tags).flatMap(([tag, value]) => [Number(tag), 4, 1, 0, value, 0]);
  const header = Buffer.from(Uint16Array.of(0x4949, 42, 8, 0, entries.length / 6, ...entries).buffer);
  return Buffer.concat([Buffer.concat([header], 128), Buffer.from(samples.buffer)]);
}

test.each([
  [Float32Array, 0, 1],
  [Float32Array, -1, 1],
  [Float32Array, 0, 255],
  [Float32Array, 0, 65535],
  [Int8Array, 0, 127],
  [Int16Array, 0, 32767],
  [Int32Array, 0, 65535],
  [Uint32Array, 0, 2 ** 32 - 1],
])('a TIFF of %O from %d to %d is read as grey, as colour and with transparency', async (Samples, black, white) => {
  const saved = (colours) =>
    tiff(
      Samples,
      colours.map((colour) => colour.map((value) => black + ((white - black) * value) / 255)),
    );
  await expectQuarters(saved([[0], [80], [160], [240]]), [0, 80, 160, 240].map(grey));
  await expectQuarters(saved(QUARTERS));
  await expectQuarters(saved([0, 85, 170, 255].map((alpha) => [0, 0, 0, alpha])), [255, 170, 85, 0].map(grey));
});

test('of more than four bands, the first three are the colours', async () => {
  await expectQuarters(
    tiff(
      Uint8Array,
      QUARTERS.map((colour) => [...colour, 9, 9]),
    ),
  );
});

test.each([
  ['HEIC', Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic')],
  ['BMP', Buffer.from('BM:\0\0\0\0\0\0\0\x36\0\0\0')],
  ['JPEG 2000', Buffer.from('\0\0\0\fjP  \r\n')],
  ['TIFF with this kind of pixel', tiff(Float64Array, [[0], [0.25], [0.5], [1]])],
])('%s is named, with what to do', async (format, bytes) => {
  await expect(decodePhoto(bytes, { width: 8, height: 8 })).rejects.toThrow(
    `its format (${format}) cannot be opened. Convert it to JPEG or PNG.`,
  );
});
