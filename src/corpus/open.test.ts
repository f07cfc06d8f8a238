import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { encode } from 'iconv-lite';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { UserError } from '../io/errors';
import { guideSource } from './guides';
import {
  collect,
  type Files,
  type MiniatureName,
  MINIATURES,
  temporaryFolder,
  writeMiniature,
} from './miniatures.fixture';
import { openCorpus } from './open';
import { MAX_CAPTION_LENGTH, MAX_GUIDE_LENGTH } from './reader';
import { describeFindings } from './report';
import type { CorpusOptions, Example } from './types';

async function read(path: string, options?: CorpusOptions) {
  const corpus = await openCorpus(path, options);
  const examples = await collect(corpus.examples());
  return { corpus, examples, findings: describeFindings(corpus.report()).join('\n') };
}
const readMiniature = async (name: MiniatureName, options?: CorpusOptions) =>
  read((await writeMiniature(name)).path, options);
const readFile = (name: string, content: Files[string], options?: CorpusOptions) =>
  read(join(temporaryFolder({ [name]: content }), name), options);

function photosBySplit(examples: Example[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const pair of new Set(examples.map(({ split, image }) => `${split} ${image}`))) {
    counts[pair.split(' ')[0]] = (counts[pair.split(' ')[0]] ?? 0) + 1;
  }
  return counts;
}

test.each(MINIATURES)('%s: every example is read or counted, and every sound photo is found', async (name) => {
  const miniature = await writeMiniature(name);
  const { corpus, examples } = await read(miniature.path);
  expect(examples).toHaveLength(miniature.examples);
  expect(corpus.report().read).toBe(miniature.examples);
  expect(corpus.report().skipped.reduce((sum, { count }) => sum + count, 0)).toBe(miniature.skipped);
  expect(await collect(corpus.examples())).toEqual(examples);
  const bad: string[] = [];
  for (const image of new Set(examples.map((example) => example.image))) {
    await corpus
      .photo(image)
      .then((bytes) => sharp(bytes).metadata())
      .catch(() => bad.push(image));
  }
  expect(bad).toEqual(miniature.badPhotos);
});

describe('Flickr8k', () => {
  test('keeps its splits and its quotation marks, and reports the orphan', async () => {
    const { examples, findings } = await readMiniature('flickr8k');
    expect(photosBySplit(examples)).toEqual({ train: 14, dev: 3, test: 3 });
    expect(examples[1]).toEqual({ image: '1000_0a1b2c3d4e.jpg', caption: '" The dog " is here', split: 'train' });
    expect(findings).toBe('skipped 1: the id names no photo (Flickr8k.token.txt line 41)');
  });

  test("Kaggle's copy is unquoted, and gets splits", async () => {
    const { examples } = await readMiniature('flickr8k-kaggle');
    expect(examples[1].caption).toBe('a green ball on the grass , " outside "');
    expect(photosBySplit(examples)).toEqual({ train: 16, dev: 2, test: 2 });
  });

  const unpacked = {
    'Flickr8k_text/Flickr8k.token.txt': 'a.jpg#0\tA dog\nb.jpg#0\tA cat\nc.jpg#0\tA cow\n',
    'Flickr8k_text/Flickr_8k.trainImages.txt': 'a.jpg\nb.jpg\n',
    'Flickr8k_text/Flickr_8k.devImages.txt': 'b.jpg\n',
    'Flickr8k_Dataset/Flicker8k_Dataset/a.jpg': 'pixels',
    'phrases.tsv': 'image\tcaption\nb.jpg\ta paw\n',
    'other.tsv': 'image\tcaption\nz.jpg\ta paw\n',
  };

  test('each archive may have its own folder; a photo in two lists, or in none, is reported', async () => {
    const { corpus, examples, findings } = await read(temporaryFolder(unpacked));
    expect(examples.map(({ split }) => split)).toEqual(['train', 'dev', undefined]);
    expect(findings).toMatch(/two splits.*b\.jpg, Flickr_8k.devImages.txt line 1.*\n.*in no split.*line 3/);
    expect(String(await corpus.photo('a.jpg'))).toBe('pixels');
  });

  test('a table beside it takes its splits, but only if it is about its photos', async () => {
    const folder = temporaryFolder(unpacked);
    expect((await read(join(folder, 'phrases.tsv'))).examples[0].split).toBe('dev');
    expect((await read(join(folder, 'other.tsv'))).examples[0].split).toBe('train');
    const elsewhere = await readFile('phrases.tsv', unpacked['phrases.tsv'], { photos: folder });
    expect(elsewhere.examples[0].split).toBe('dev');
  });
});

describe('Flickr30k Entities', () => {
  test('gives each phrase that has a box, once however many boxes it has', async () => {
    const { examples, findings } = await readMiniature('flickr30k-entities');
    expect(examples.slice(0, 2).map(({ image, caption }) => [image, caption])).toEqual([
      ['1000.jpg', 'A red dog'],
      ['1001.jpg', 'A green ball'],
    ]);
    expect(photosBySplit(examples)).toEqual({ train: 14, dev: 3, test: 3 });
    expect(findings).toMatch(/skipped 20: the phrase has no box.*\nskipped 20: the phrase is not visual/);
  });

  test("takes Flickr8k's names and splits with its photos", async () => {
    const { examples } = await readMiniature('flickr30k-entities', { photos: (await writeMiniature('flickr8k')).path });
    expect(examples[19]).toEqual({ image: '1019_0a1b2c3d4e.jpg', caption: 'A yellow boat', split: 'test' });
  });
});

describe('COCO', () => {
  test('val is dev, line breaks go, and annotations may come first', async () => {
    const { examples, findings } = await readMiniature('coco');
    expect(photosBySplit(examples)).toEqual({ train: 14, dev: 6 });
    expect(examples[1]).toEqual({
      image: 'COCO_train2014_000000001001.jpg',
      imageId: 1001,
      caption: 'a green ball on the grass',
      split: 'train',
    });
    expect(findings).toMatch(/skipped 1: its image_id is not among.*"annotations" entry 7\)\nrepaired 3: line breaks/);
  });

  test('a training file alone gets a dev split, and finds its photos', async () => {
    const { corpus, examples } = await read(
      join((await writeMiniature('coco')).path, 'annotations/captions_train2014.json'),
    );
    expect(photosBySplit(examples)).toEqual({ train: 13, dev: 1 });
    expect((await sharp(await corpus.photo(examples[1].image)).metadata()).format).toBe('png');
  });

  test('results keep their order, whether ids are numbers or strings', async () => {
    const { examples } = await readMiniature('coco-results');
    expect(examples.slice(0, 3).map(({ image }) => image)).toEqual(['1019', '1018', '1017']);
  });

  test("Karpathy's restval is training data, and cocoid is kept for scoring", async () => {
    const { examples } = await readMiniature('karpathy');
    expect(photosBySplit(examples)).toEqual({ train: 14, dev: 3, test: 3 });
    expect(examples[0]).toMatchObject({ imageId: 1000, split: 'train' });
  });
});

describe('Visual Genome', () => {
  test("the guide is a region's first object, under either key and whatever its box", async () => {
    const { corpus, examples, findings } = await readMiniature('visual-genome-graphs');
    expect(examples.slice(0, 2).flatMap(guideSource('object').candidates)).toEqual(['dog', 'grass']);
    expect(findings).toMatch(/skipped 20: the region has no object.*entry 2, region 3/);
    expect(findings).toMatch(/note on 1: a photo has no regions/);
    await expect(corpus.photo('1003')).rejects.toThrow(/1003\.jpg: the photo's file is empty/);
  });

  test('descriptions have no guide, and lose their trailing spaces', async () => {
    const { examples } = await readMiniature('visual-genome-descriptions');
    expect(examples.slice(0, 2)).toMatchObject([
      { image: '1000', caption: 'a red dog on the grass', guide: undefined },
      { image: '1001', caption: 'a green ball on the grass', guide: undefined },
    ]);
  });

  test('the dev split is a tenth of the photos, by seed', async () => {
    const { path } = await writeMiniature('visual-genome-graphs');
    const [first, again, other] = await Promise.all(
      [1, 1, 2].map(async (seed) => (await read(path, { seed })).examples),
    );
    expect(photosBySplit(first)).toEqual({ train: 18, dev: 2 });
    expect(again).toEqual(first);
    expect(other).not.toEqual(first);
  });
});

describe('Conceptual Captions', () => {
  test('quotation marks are text, a header is not a row, and equal captions keep their own photos', async () => {
    const { corpus, examples, findings } = await readMiniature('conceptual-captions');
    expect(examples.slice(0, 2).map(({ caption }) => caption)).toEqual(['" a dog , at home', '" a dog , at home']);
    expect(photosBySplit(examples)).toEqual({ train: 14, dev: 6 });
    expect(findings).toBe('');
    const reds = examples
      .slice(0, 2)
      .map(async ({ image }) => (await sharp(await corpus.photo(image)).stats()).channels[0].mean > 200);
    expect(await Promise.all(reds)).toEqual([true, false]);
    await expect(corpus.photo(examples[3].image)).rejects.toThrow(/3\.jpg.*not among the photos/);
  });

  test('Image Labels give labeller guides', async () => {
    const { examples } = await readMiniature('conceptual-captions-labels');
    expect(examples[0].labels?.labeller?.[1]).toEqual({ label: 'outdoor recreation', confidence: 0.8 });
    expect([examples[0], examples[5]].map(guideSource('labeller').candidates)).toEqual([['dog', 'grass'], []]);
  });

  test('a bad row is reported, and its neighbours stand', async () => {
    const { examples, findings } = await readFile('cc.tsv', 'a dog\thttp://a/1\nno link\na cat\thttp://a/2\n');
    expect(examples.map(({ caption }) => caption)).toEqual(['a dog', 'a cat']);
    expect(findings).toMatch(/skipped 1: .*cc.tsv line 2/);
  });

  test('quoting that pandas or a spreadsheet added is taken off', async () => {
    const rows = ['"a 12 "" pizza"\thttp://a/1', '"dogs , cats"\t"http://a/2,3"', '" stop "\thttp://a/4'];
    const { examples } = await readFile('cc.tsv', rows.join('\r\n'));
    expect(examples.map(({ caption }) => caption)).toEqual(['a 12 " pizza', 'dogs , cats', '" stop "']);
    expect(examples[1].image).toBe('http://a/2,3');
  });

  test('a table with a URL in its second column is still a table', async () => {
    const { examples } = await readFile('mine.tsv', 'caption\timage\na dog\thttp://a/1\na cat\thttp://a/2\n');
    expect(examples).toHaveLength(2);
  });
});

describe('img2dataset', () => {
  test('the white padding is cut off, in folders and in tar files', async () => {
    const { corpus, examples, findings } = await readMiniature('img2dataset');
    for (const { image } of [examples[0], examples[18]]) {
      expect(await sharp(await corpus.photo(image)).metadata()).toMatchObject({ width: 256, height: 128 });
    }
    expect(findings).toBe('skipped 1: the download failed (00000)');
  });

  test('a square that was cropped, not padded, stays whole; a failed sample is counted', async () => {
    const square = await sharp({ create: { width: 32, height: 32, channels: 3, background: 'red' } })
      .jpeg()
      .toBuffer();
    const { corpus, findings } = await read(
      temporaryFolder({
        '00000/000000000.jpg': square,
        '00000/000000000.json': '{"url": "http://a/0", "caption": "red", "original_width": 64, "original_height": 32}',
        '00000/000000001.json': '{"url": "http://a/1", "caption": "gone", "status": "failed_to_download"}',
      }),
    );
    expect(await corpus.photo('http://a/0')).toEqual(square);
    expect(findings).toBe('skipped 1: the download failed (00000/000000001)');
  });
});

test('T2-Guiding keeps its keys as text, and tells where each guide is from', async () => {
  const { examples } = await readMiniature('t2-guiding');
  expect(examples[0]).toEqual({
    image: '0000000000012e34',
    caption: '',
    guide: 'dog',
    split: 'test',
    labels: { detector: [{ label: 'dog', confidence: 1 }] },
  });
  expect(examples[2].labels).toEqual({ labeller: [{ label: 'Outdoor recreation', confidence: 1 }] });
});

describe("a user's table", () => {
  test('from a spreadsheet', async () => {
    const { examples, findings } = await readMiniature('spreadsheet');
    expect(examples[14]).toEqual({
      image: 'photos\\été 1014.jpg',
      guide: 'boat',
      caption: 'a blue boat on the grass; café',
      split: 'dev',
    });
    expect(findings).toBe('skipped 1: no caption (my captions.csv line 26)');
  });

  test('in Windows-1252 needs its encoding named', async () => {
    const bytes = encode('image,caption\na.jpg,“café” for 5 €\n', 'windows-1252');
    await expect(readFile('a.csv', bytes)).rejects.toThrow(/a\.csv.*--encoding windows-1252/);
    expect((await readFile('a.csv', bytes, { encoding: 'windows-1252' })).examples[0].caption).toBe('“café” for 5 €');
  });

  test('a photo in two splits, and an unknown split, are reported', async () => {
    const { findings } = await readFile('a.csv', 'image,caption,split\na,x,train\na,y,test\na,z,test\nb,x,trian\n');
    expect(findings).toMatch(/note on 1: a photo is in two splits.*a, a.csv line 3\)\nnote on 1: the split "trian"/);
  });

  test('rows past the limits are refused and counted, and so is an id that a spreadsheet rounded', async () => {
    const rows = [
      `a,${'x'.repeat(MAX_CAPTION_LENGTH + 1)},`,
      `b,x,${'x'.repeat(MAX_GUIDE_LENGTH + 1)}`,
      '1.23457E+15,x,',
      'c,x,',
    ];
    const { examples, findings } = await readFile('a.csv', ['image,caption,guide', ...rows].join('\n'));
    expect(examples.map(({ image }) => image)).toEqual(['c']);
    expect(findings).toMatch(
      /caption is over the limit.*line 2.*\n.*guide is over the limit.*line 3.*\n.*rounded.*line 4/,
    );
  });

  test.each([
    [1, { train: 1 }],
    [2, { train: 1, dev: 1 }],
    [3, { train: 1, dev: 1, test: 1 }],
    [3000, { train: 2400, dev: 300, test: 300 }],
  ])('of %i photos gets splits by photo, whatever the order of its rows', async (count, expected) => {
    const rows = Array.from({ length: 2 * count }, (_, row) => `${row % count}.jpg,caption ${row}`);
    const { examples } = await readFile('a.csv', ['image,caption', ...rows].join('\n'));
    expect(photosBySplit(examples)).toEqual(expected);
    const reversed = await readFile('a.csv', ['image,caption', ...rows.reverse()].join('\n'));
    expect(reversed.examples.reverse()).toEqual(examples);
  });
});

test('an image folder takes its splits from its folders, and equal file names stay apart', async () => {
  const { corpus, examples } = await read(
    temporaryFolder({
      'train/metadata.csv': 'file_name,text\n0.jpg,a dog',
      'train/0.jpg': 'dog',
      'validation/metadata.jsonl': '{"file_name": "0.jpg", "text": "a cat"}',
      'validation/0.jpg': 'cat',
    }),
  );
  expect(examples.map(({ image, split }) => `${image} ${split}`)).toEqual(['train/0.jpg train', 'validation/0.jpg dev']);
  expect(String(await corpus.photo('validation/0.jpg'))).toBe('cat');
});

test('a table goes before the label files and settings in its folder', async () => {
  const files = { 'a.jpg': '', 'a.txt': '0 0.5 0.5', 'classes.json': '{"0": "cat", "1": "dog"}' };
  const { examples } = await read(temporaryFolder({ ...files, 'all.csv': 'image,caption\na.jpg,a cat' }));
  expect(examples.map(({ caption }) => caption)).toEqual(['a cat']);
});

test('a named column must exist, and a named id comes with each example', async () => {
  const table = 'image,region,caption\na.jpg,7,a paw';
  await expect(readFile('a.csv', table, { columns: { caption: 'refexp' } })).rejects.toThrow(/no "refexp" column/);
  expect((await readFile('a.csv', table, { columns: { id: 'Region' } })).examples[0].id).toBe('7');
  expect((await readMiniature('visual-genome-descriptions', { columns: { id: 'region_id' } })).examples[0].id).toBe('10000');
});

test.each<[Files, string, RegExp]>([
  [{}, 'gone.csv', /gone\.csv: no such file or folder/],
  [{}, '', /no corpus here/],
  [{ 'a.csv': '' }, 'a.csv', /a\.csv: the file is empty/],
  [{ 'a.csv': 'image,caption\n' }, 'a.csv', /a\.csv: no examples/],
  [{ 'a.csv': 'image,text2\na,b\n' }, 'a.csv', /a\.csv: no "caption" column \(found: image, text2\)/],
  [{ 'a.csv': 'image,caption\na,b', 'b.csv': 'image,caption\na,b' }, '', /several corpora: a\.csv, b\.csv/],
  [{ 'a.json': '{"name": "x"}' }, 'a.json', /no "caption" column \(found: name\).*--columns caption=/],
  [{ 'a.parquet': 'PAR1' }, '', /a\.parquet: Parquet is not read.*\n.*read_parquet/],
  [{ 'a.csv.gz': 'image,caption' }, 'a.csv.gz', /a\.csv\.gz: this is not gzip/],
  [{ 'a.csv.gz': gzipSync('image,caption\na,b').subarray(0, 25) }, 'a.csv.gz', /cut short/],
  [{ 'a.csv': 'a.jpg,dog,a dog\nb.jpg,cat,a cat' }, 'a.csv', /no header, NAME is its number/],
  [{ 'a.jsonl': '{"image": 1, "de": {"caption": "a"}, "en": {"caption": "b"}}' }, '', /in de.caption, en.caption. Choose/],
  [{ 'a.xlsx': Buffer.from('PK\x03\x04\x14\0\0\0') }, 'a.xlsx', /export a workbook as CSV/],
])('what is no corpus is refused by name (%#)', async (files, name, message) => {
  const refusal = read(join(temporaryFolder(files), name));
  await expect(refusal).rejects.toThrow(UserError);
  await expect(refusal).rejects.toThrow(message);
});
