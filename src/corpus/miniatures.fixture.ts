/** A miniature of each real format, with its traps: twenty small photos of plain colours, and captions for them. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { encode } from 'iconv-lite';
import sharp, { type Sharp } from 'sharp';
import { pack } from 'tar-stream';
import { onTestFinished } from 'vitest';

export type Files = Record<string, string | Buffer>;

export interface Miniature {
  /** What `openCorpus` takes, with no options. */
  path: string;
  /** How many examples it reads, and how many more it skips. */
  examples: number;
  skipped: number;
  /** The photos that are missing, empty or no picture at all. */
  badPhotos: string[];
}

export function writeFiles(folder: string, files: Files): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A folder with a space in its name, which lasts until the end of the test. */
export function temporaryFolder(files: Files = {}): string {
  const folder = mkdtempSync(join(tmpdir(), 'guided corpus '));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

const COLOURS = ['red', 'green', 'blue', 'yellow'];
const THINGS = ['dog', 'ball', 'car', 'kite', 'boat'];
const PHOTOS = Array.from({ length: 20 }, (_, index) => ({
  index,
  id: 1000 + index,
  colour: COLOURS[index % 4],
  thing: THINGS[index % 5],
  caption: `a ${COLOURS[index % 4]} ${THINGS[index % 5]} on the grass`,
  split: index < 14 ? 'train' : index < 17 ? 'dev' : 'test',
  url: `https://example.org/photos/${index}.jpg?size=large,wide`,
  flickrName: `${1000 + index}_0a1b2c3d4e.jpg`,
}));
type Photo = (typeof PHOTOS)[number];

const picture = ({ colour }: Photo): Sharp =>
  sharp({ create: { width: 64, height: 32, channels: 3, background: colour } });
const lines = (rows: string[], end = '\n'): string => rows.join(end) + end;
const inSplit = (split: string): Photo[] => PHOTOS.filter((photo) => photo.split === split);

/** All are named as JPEGs, but the second is a PNG and the third is grey. */
async function photoFiles(nameOf: (photo: Photo) => string): Promise<Files> {
  const files: Files = {};
  for (const photo of PHOTOS) {
    const pixels = photo.index === 2 ? picture(photo).toColourspace('b-w') : picture(photo);
    files[nameOf(photo)] = await (photo.index === 1 ? pixels.png() : pixels.jpeg()).toBuffer();
  }
  return files;
}

/** Of the twenty links, the fourth is dead and the fifth answers with a page. The last ten are in a tar file. */
async function downloads(folder: string): Promise<Files> {
  const [files, tar]: [Files, ReturnType<typeof pack>] = [{}, pack()];
  for (const photo of PHOTOS.filter(({ index }) => index !== 3)) {
    const { index, url, caption } = photo;
    const key = `0000${Math.floor(index / 10)}000${index % 10}`;
    const padded = await picture(photo).resize(256, 256, { fit: 'contain', background: 'white' }).jpeg().toBuffer();
    const sizes = { width: 256, height: 256, original_width: 64, original_height: 32 };
    const json = JSON.stringify({ url, caption, key, status: 'success', ...sizes });
    const sample = { jpg: index === 4 ? '<!doctype html><title>Not found</title>' : padded, txt: caption, json };
    for (const [extension, content] of Object.entries(sample)) {
      if (index < 10) files[`${folder}/00000/${key}.${extension}`] = content;
      else tar.entry({ name: `${key}.${extension}` }, content);
    }
  }
  tar.finalize();
  files[`${folder}/00001.tar`] = await buffer(tar);
  files[`${folder}/00000_stats.json`] = JSON.stringify({ count: 10, successes: 9, failed_to_download: 1 });
  return files;
}

async function visualGenomePhotos(): Promise<Files> {
  const photos = await photoFiles(({ id, index }) => `${index % 2 ? 'VG_100K_2' : 'VG_100K'}/${id}.jpg`);
  return {
    ...photos,
    'VG_100K_2/1003.jpg': '',
    'VG_100K/1004.jpg': (photos['VG_100K/1004.jpg'] as Buffer).subarray(0, 40),
  };
}

function cocoName({ id, split }: Photo): string {
  const part = split === 'train' ? 'train2014' : 'val2014';
  return `${part}/COCO_${part}_${String(id).padStart(12, '0')}.jpg`;
}

function cocoAnnotations(photos: Photo[]): { images: object[]; annotations: object[] } {
  return {
    images: photos.map((photo) => ({ id: photo.id, file_name: cocoName(photo).split('/')[1] })),
    annotations: photos.map(({ id, caption }) => ({
      image_id: id,
      caption: id % 7 ? caption : `${caption.replace(' on', '\non')}\n`,
    })),
  };
}

function entitiesBoxes({ index }: Photo): string {
  const box = '<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>30</xmax><ymax>30</ymax></bndbox>';
  const objects = [`<name>1</name><name>4</name>${box}`, '<name>2</name><nobndbox>1</nobndbox><scene>0</scene>'];
  if (index === 0) objects.push(`<name>1</name>${box}`);
  return `<annotation>${objects.map((object) => `<object>${object}</object>`).join('\n')}</annotation>`;
}

const t2Key = ({ index }: Photo): string => (index === 0 ? '0000000000012e34' : index.toString(16).padStart(16, '0'));

type Recipe = Omit<Miniature, 'path'> & { open?: string; files: Files };

const RECIPES = {
  flickr8k: async () => ({
    examples: 40,
    skipped: 1,
    badPhotos: [],
    files: {
      ...(await photoFiles(({ flickrName }) => `Flicker8k_Dataset/${flickrName}`)),
      [`__MACOSX/Flicker8k_Dataset/._${PHOTOS[0].flickrName}`]: Buffer.from([0, 5, 22, 7]),
      '._Flickr8k.token.txt': Buffer.from([0, 5, 22, 7]),
      'Flickr8k.token.txt': lines([
        ...PHOTOS.flatMap(({ flickrName, caption, thing }) => [
          `${flickrName}#0\t${caption} .`,
          `${flickrName}#1\t" The ${thing} " is here`,
        ]),
        '2258277193_586949ec62.jpg.1#0\ta photo that the release lacks',
      ]),
      ...Object.fromEntries(
        ['train', 'dev', 'test'].map((split) => [
          `Flickr_8k.${split}Images.txt`,
          lines(
            inSplit(split).map(({ flickrName }) => flickrName),
            '\r\n',
          ),
        ]),
      ),
    },
  }),
  'flickr8k-kaggle': async () => ({
    examples: 20,
    skipped: 0,
    badPhotos: [],
    files: {
      ...(await photoFiles(({ flickrName }) => `Images/${flickrName}`)),
      'captions.txt': lines([
        'image,caption',
        ...PHOTOS.map(
          ({ flickrName, caption, index }) => `${flickrName},${index % 2 ? `"${caption} , "" outside """` : caption}`,
        ),
      ]),
    },
  }),
  'flickr30k-entities': async () => ({
    examples: 20,
    skipped: 40,
    badPhotos: [],
    files: {
      ...(await photoFiles(({ flickrName }) => `Flicker8k_Dataset/${flickrName}`)),
      ...Object.fromEntries(
        PHOTOS.flatMap((photo) => [
          [
            `Sentences/${photo.id}.txt`,
            `[/EN#1/animals/other A ${photo.colour} ${photo.thing}] on [/EN#2/scene the grass] faces [/EN#0/notvisual us] .\n`,
          ],
          [`Annotations/${photo.id}.xml`, entitiesBoxes(photo)],
        ]),
      ),
      'train.txt': lines(inSplit('train').map(({ id }) => `${id}`)),
      'val.txt': lines(inSplit('dev').map(({ id }) => `${id}`)),
      'test.txt': lines(inSplit('test').map(({ id }) => `${id}`)),
    },
  }),
  coco: async () => {
    const { images, annotations } = cocoAnnotations(PHOTOS.slice(14));
    return {
      examples: 20,
      skipped: 1,
      badPhotos: [],
      files: {
        ...(await photoFiles(cocoName)),
        'annotations/captions_train2014.json': JSON.stringify({ info: {}, ...cocoAnnotations(inSplit('train')) }),
        'annotations/captions_val2014.json': JSON.stringify({
          annotations: [...annotations, { image_id: 7, caption: 'a lost photo' }],
          images,
        }),
        'annotations/instances_val2014.json': JSON.stringify({ images, annotations: [] }),
      },
    };
  },
  'coco-results': async () => ({
    open: 'results.json',
    examples: 20,
    skipped: 0,
    badPhotos: [],
    files: {
      ...(await photoFiles(cocoName)),
      'results.json': JSON.stringify(
        PHOTOS.map(({ id, caption }) => ({ image_id: id % 2 ? id : `${id}`, caption })).reverse(),
      ),
    },
  }),
  karpathy: async () => ({
    examples: 20,
    skipped: 0,
    badPhotos: [],
    files: {
      ...(await photoFiles(cocoName)),
      'dataset_coco.json': JSON.stringify({
        images: PHOTOS.map((photo) => {
          const [filepath, filename] = cocoName(photo).split('/');
          const split = photo.index < 4 ? 'restval' : photo.split.replace('dev', 'val');
          return {
            filepath,
            filename,
            imgid: photo.index,
            cocoid: photo.id,
            split,
            sentences: [{ raw: photo.caption }],
          };
        }),
        dataset: 'coco',
      }),
    },
  }),
  'visual-genome-graphs': async () => ({
    examples: 40,
    skipped: 20,
    badPhotos: ['1003', '1004'],
    files: {
      ...(await visualGenomePhotos()),
      'region_graphs.json': JSON.stringify([
        { image_id: 1, regions: [] },
        ...PHOTOS.map(({ id, caption, thing }) => ({
          regions: [
            {
              phrase: caption,
              x: -4,
              y: 0,
              width: 900,
              height: 9,
              objects: [{ name: thing }, { name: 'grass' }],
              relationships: [],
              synsets: [],
            },
            {
              phrase: 'short grass ',
              x: 0,
              y: 0,
              w: 9,
              h: 9,
              objects: [{ names: ['Grass'] }],
              relationships: [],
              synsets: [],
            },
            { phrase: 'it is daytime', x: 0, y: 0, w: 9, h: 9, objects: [], relationships: [], synsets: [] },
          ],
          image_id: id,
        })),
      ]),
    },
  }),
  'visual-genome-descriptions': async () => ({
    examples: 20,
    skipped: 0,
    badPhotos: ['1003', '1004'],
    files: {
      ...(await visualGenomePhotos()),
      'region_descriptions.json': JSON.stringify(
        PHOTOS.map(({ id, caption }) => ({
          regions: [
            {
              region_id: id * 10,
              image_id: id,
              phrase: caption + (id % 2 ? ' ' : '\n'),
              x: 0,
              y: 0,
              width: 9,
              height: 9,
            },
          ],
          [id % 2 ? 'id' : 'image_id']: id,
        })),
      ),
    },
  }),
  'conceptual-captions': async () => ({
    examples: 20,
    skipped: 0,
    badPhotos: [PHOTOS[3].url, PHOTOS[4].url],
    files: {
      ...(await downloads('cc3m')),
      'Train_GCC-training.tsv': lines([
        'caption\turl',
        ...inSplit('train').map(({ caption, url, index }) => `${index < 2 ? '" a dog , at home' : caption}\t${url}`),
      ]),
      'Validation_GCC-1.1.0-Validation.tsv': lines(PHOTOS.slice(14).map(({ caption, url }) => `${caption}\t${url}`)),
    },
  }),
  'conceptual-captions-labels': async () => ({
    examples: 20,
    skipped: 0,
    badPhotos: [PHOTOS[3].url, PHOTOS[4].url],
    files: {
      ...(await downloads('cc3m')),
      'Image_Labels_Subset_Train_GCC-Labels-training.tsv': lines(
        PHOTOS.map(
          ({ caption, url, thing, index }) =>
            `${caption}\t${url}\t${index === 5 ? '\t\t' : `${thing},outdoor recreation,grass\t/m/01,/m/02,/m/03\t0.97,0.8,0.61`}`,
        ),
      ),
    },
  }),
  img2dataset: async () => ({ examples: 19, skipped: 1, badPhotos: [PHOTOS[4].url], files: await downloads('.') }),
  /** A test set: it has guides, and no captions to train on. */
  't2-guiding': async () => ({
    examples: 100,
    skipped: 0,
    badPhotos: [],
    files: {
      ...(await photoFiles((photo) => `images/${t2Key(photo)}.jpg`)),
      't2_guiding_set.tsv': lines(
        PHOTOS.map((photo) => `${t2Key(photo)}\t${photo.thing},grass\tOutdoor recreation,${photo.colour},Fun`),
      ),
    },
  }),
  spreadsheet: async () => ({
    open: 'my captions.csv',
    examples: 20,
    skipped: 1,
    badPhotos: [],
    files: {
      ...(await photoFiles(({ id }) => `photos/Été ${id}.JPG`)),
      'my captions.csv': encode(
        lines(
          [
            'sep=;',
            'Our summer photos;;;',
            ';;;',
            'Split;Image;Guide;Caption',
            ...PHOTOS.map(
              ({ id, split, thing, caption }) =>
                `${split.replace('dev', 'Val')};photos\\été ${id}.jpg;${thing};"${caption}; café"`,
            ),
            ';;;',
            'train;photos\\été 1000.jpg;dog;',
          ],
          '\r\n',
        ),
        'utf16le',
        { addBOM: true },
      ),
    },
  }),
  'json-lines': async () => ({
    examples: 20,
    skipped: 1,
    badPhotos: [],
    files: {
      ...(await photoFiles(({ id }) => `${id}.jpg`)),
      'captions.jsonl': lines([
        ...PHOTOS.map(({ id, caption, thing }) => JSON.stringify({ image: id, caption, guide: thing })),
        '',
        '{"image": 1000, "capt',
      ]),
    },
  }),
} satisfies Record<string, () => Promise<Recipe>>;

export type MiniatureName = keyof typeof RECIPES;
export const MINIATURES = Object.keys(RECIPES) as MiniatureName[];

export async function miniatureFiles(name: MiniatureName): Promise<Recipe> {
  return RECIPES[name]();
}

/** Writes into `folder`; by default into one that lasts until the end of the test. */
export async function writeMiniature(name: MiniatureName, folder = temporaryFolder()): Promise<Miniature> {
  const { files, open = '', ...expected } = await miniatureFiles(name);
  return { path: join(writeFiles(folder, files), open), ...expected };
}
