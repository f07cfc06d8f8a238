import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { collect, type Files, miniatureFiles, temporaryFolder } from './miniatures.fixture';
import { openCorpus } from './open';
import { preparePhotos } from './prepare';

/** A zip archive as PKWARE's APPNOTE lays it out: each deflated file, their directory, and its end. */
function zip(files: Files): Buffer {
  const short = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
  const long = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const [members, directory]: Buffer[][] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(files)) {
    const [name, bytes, data] = [Buffer.from(path), Buffer.from(content), deflateRawSync(content)];
    const header = Buffer.concat([
      short(20, 0, 8, 0, 33),
      long(crc32(bytes), data.length, bytes.length),
      short(name.length, 0),
    ]);
    directory.push(Buffer.concat([long(0x02014b50), short(20), header, short(0, 0, 0), long(0, offset), name]));
    members.push(Buffer.concat([long(0x04034b50), header, name, data]));
    offset += members.at(-1)!.length;
  }
  const listing = Buffer.concat(directory);
  return Buffer.concat([
    ...members,
    listing,
    long(0x06054b50),
    short(0, 0, members.length, members.length),
    long(listing.length, offset),
    short(0),
  ]);
}

const cocoIds = { train2014: [1000, 1001, 1002], val2014: [1014, 1015] };

/** What each official archive holds. Entities lacks the last photo. */
async function archives(): Promise<Record<string, Files>> {
  const [flickr8k, entities, coco] = await Promise.all(
    (['flickr8k', 'flickr30k-entities', 'coco'] as const).map(miniatureFiles),
  );
  const part = ({ files }: { files: Files }, pattern: RegExp) =>
    Object.fromEntries(Object.entries(files).filter(([name]) => pattern.test(name)));
  const boxes = [1014, 1019].map((id) => ({
    image_id: id,
    category_id: 18,
    bbox: [1, 2, 3, 4],
    segmentation: [[1, 2]],
  }));
  const instances = { images: [{ id: 1014 }, { id: 1019 }], annotations: boxes, categories: [{ id: 18, name: 'dog' }] };
  return {
    Flickr8k_Dataset: part(flickr8k, /\.jpg$/),
    Flickr8k_text: part(flickr8k, /\.txt$/),
    annotations: {
      ...part(entities, /^(Sentences|Annotations)\/(?!1019)/),
      'Sentences/1001.txt': '[/EN#1/animals/other A toy] .\n[/EN#4/other A ball] .',
    },
    annotations_trainval2014: {
      ...part(coco, /captions/),
      'annotations/instances_val2014.json': JSON.stringify(instances),
    },
    train2014: part(coco, /^train2014/),
    val2014: part(coco, /^val2014/),
  };
}

const zipped = (all: Record<string, Files>): Files =>
  Object.fromEntries(Object.entries(all).map(([name, files]) => [`${name}.zip`, zip(files)]));
const unpacked = (all: Record<string, Files>): Files =>
  Object.fromEntries(
    Object.entries(all).flatMap(([name, files]) =>
      Object.entries(files).map(([path, content]) => [`${name}/${path}`, content]),
    ),
  );

test.each([zipped, unpacked])(
  'downloads become three corpora that open, with their photos (%#)',
  { timeout: 60_000 },
  async (layout) => {
    const [from, out] = [temporaryFolder(layout(await archives())), temporaryFolder()];
    const prepared = await preparePhotos(from, out, { cocoIds });
    expect(prepared).toEqual({ flickr8kPhotos: 20, cocoPhotos: 5, phrases: 20, photosWithoutEntities: 1 });
    for (const [path, count, last] of [
      ['flickr8k', 40, 'test'],
      ['flickr8k/entities.tsv', 20, 'test'],
      ['coco', 5, 'dev'],
    ] as const) {
      const corpus = await openCorpus(join(out, path));
      const examples = await collect(corpus.examples());
      expect([examples.length, examples[count - 1].split]).toEqual([count, last]);
      for (const { image } of examples) expect((await corpus.photo(image)).length).toBeGreaterThan(0);
    }
    expect(readFileSync(join(out, 'flickr8k/entities.tsv'), 'utf8').split('\n').slice(1, 5)).toEqual([
      '1000_0a1b2c3d4e.jpg\tA red dog\t1\t1\t29\t29',
      '1000_0a1b2c3d4e.jpg\tA red dog\t1\t1\t29\t29',
      '1001_0a1b2c3d4e.jpg\tA ball\t1\t1\t29\t29',
      '1002_0a1b2c3d4e.jpg\tA blue car\t1\t1\t29\t29',
    ]);
    expect(readdirSync(join(out, 'coco/train2014'))).toHaveLength(3);
    expect(JSON.parse(readFileSync(join(out, 'coco/annotations/instances_val2014.json'), 'utf8'))).toEqual({
      images: [{ id: 1014 }],
      annotations: [{ image_id: 1014, category_id: 18, bbox: [1, 2, 3, 4] }],
      categories: [{ id: 18, name: 'dog' }],
    });
    expect(await preparePhotos(from, out, { cocoIds })).toEqual(prepared);
  },
);

test('every missing download is named at once, and nothing is written', async () => {
  const out = join(temporaryFolder(), 'corpora');
  await expect(preparePhotos(temporaryFolder(), out)).rejects.toThrow(
    /Flickr8k_Dataset.zip.*Flickr8k_text.zip.*trainval2014.zip.*train2014.zip: 5000 of 5000.*val2014.zip: 1000 of 1000.*Entities/s,
  );
  const all = await archives();
  delete all.val2014['val2014/COCO_val2014_000000001015.jpg'];
  await expect(preparePhotos(temporaryFolder(zipped(all)), out, { cocoIds })).rejects.toThrow(
    /downloads:\n {2}COCO's val2014.zip: 1 of 2 files, such as COCO_val2014_000000001015.jpg\nPut/,
  );
  expect(existsSync(out)).toBe(false);
});

test('a cut archive, a damaged file and an output among the downloads are named', { timeout: 60_000 }, async () => {
  const all = await archives();
  const prepare = (files: Files) => preparePhotos(temporaryFolder(files), temporaryFolder(), { cocoIds });
  await expect(prepare({ 'val2014.zip': zip(all.val2014).subarray(0, 500) })).rejects.toThrow(
    /val2014.zip: .*cut short/,
  );
  all.annotations['Annotations/1003.xml'] = '<annotation><object>';
  await expect(prepare(zipped(all))).rejects.toThrow(/annotations.zip.Annotations.1003.xml cannot be read/);
  const from = temporaryFolder();
  await expect(preparePhotos(from, join(from, 'corpora'))).rejects.toThrow(/separate folders/);
});
