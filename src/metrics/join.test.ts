import { basename } from 'node:path';
import { describe, expect, it } from 'vitest';
import { file, folder } from './files.fixture';
import { readSystems } from './join';
import { withObjects, withPhotos } from './photo-files';

const results = [
  { image_id: 1, caption: 'a dog' },
  { image_id: '2', caption: '' },
];
const images = [1, 2].map((id) => ({ id, file_name: `${id}.jpg` }));
const annotations = [
  { id: 2, image_id: 1, caption: 'a pup' },
  { id: 1, image_id: 2, caption: 'a café' },
  { id: 3, image_id: 1, caption: 'a hound' },
];
const coco = { images, annotations };

async function read(candidates: unknown, references: unknown, overlap = false, options = {}) {
  const [system] = await readSystems([file('candidates', candidates)], {
    references: file('references', references),
    overlap,
    ...options,
  });
  return system;
}

describe('formats', () => {
  const table = 'id,caption\n1,a pup\n2,a café\n1,a hound\n';
  const karpathy = [['a pup', 'a hound'], ['a café']].map((raws, index) => ({
    cocoid: index + 1,
    imgid: 2 - index,
    filename: `photo-${index}.jpg`,
    sentences: raws.map((raw) => ({ raw })),
  }));

  it.each([
    ['COCO captions', coco],
    ['indented COCO captions with a byte order mark', `\ufeff${JSON.stringify(coco, null, 1)}`],
    ['a list of annotations', annotations],
    ["Karpathy's splits", { images: karpathy }],
    ['a token file', '1#0\ta pup\r\n1#1\ta hound\r\n\r\n2#0\ta café'],
    ['CSV', table],
    ['CSV with decomposed accents', table.normalize('NFD')],
    ['CSV from a spreadsheet', Buffer.from(`\ufeffMy references\r\n${table.replaceAll(',', ';')};\r\n`, 'utf16le')],
    ['JSON Lines', '{"id":1,"caption":["a pup","a hound"]}\n{"id":"2","caption":"a café"}'],
  ])('reads references from %s', async (_, references) => {
    expect(await read(results, references)).toMatchObject([
      { id: '1', caption: 'a dog', references: ['a pup', 'a hound'] },
      { id: '2', caption: '', references: ['a café'] },
    ]);
  });

  it.each([
    ['', /candidates: the file is empty/],
    [[], /candidates: no captions found/],
    ['id,words\n1,a dog', /candidates: no "caption" column \(found: id, words\)/],
    ['id,caption\n1,a dog\n,a cat', /candidates line 3: the row names no photo/],
    [[results[0], { image_id: 2 }], /candidates entry 2: no "caption"/],
    [[{ image_id: 1, caption: true }], /entry 1: the caption must be text/],
    ['[{"image_id":1.2345e+18,"caption":"a"}]', /entry 1: a spreadsheet rounded the image id/],
    ['[{"image_id":1,"capt', /cut short/],
    ['{"annotations": [\n{"image_id":1,"caption":"a"},\n]}', /candidates line 3.*not valid JSON/],
    ['a.jpg#0\ta dog\na cat', /line 2: expected "photo.jpg#0"/],
    ['a.jpg#0\ta dog\t\na.jpg#1\ta cat\tchecked', /line 2: a third column/],
    [[...results, { image_id: '1', caption: 'again' }], /duplicate id 1 \(entry 1, entry 3\)/],
  ])('names the fault in %j', async (candidates, message) => {
    await expect(read(candidates, coco)).rejects.toThrow(message);
  });
});

describe('joining', () => {
  it('finds a COCO photo by its file name', async () => {
    expect(await read('image,caption\n2.jpg,x\n1.jpg,y', coco)).toMatchObject([
      { id: '2.jpg', references: ['a café'] },
      { id: '1.jpg', references: ['a pup', 'a hound'] },
    ]);
  });

  it('joins on photo and guide when both files have guides, else on the photo', async () => {
    const candidates = 'image,guide,caption\na.jpg,dog,x\na.jpg,lawn,y';
    expect(await read(candidates, 'image,guide,caption\na.jpg,lawn,a lawn\na.jpg,dog,a dog')).toEqual([
      { id: 'a.jpg#dog', image: 'a.jpg', guide: 'dog', caption: 'x', references: ['a dog'] },
      { id: 'a.jpg#lawn', image: 'a.jpg', guide: 'lawn', caption: 'y', references: ['a lawn'] },
    ]);
    expect((await read(candidates, 'a.jpg#0\tboth')).map(({ references }) => references)).toEqual([['both'], ['both']]);
  });

  it('takes photo and guide from the references when the candidates have only an id', async () => {
    expect(await read('id,caption\n7,x', 'id,image,guide,caption\n7,a.jpg,dog,a dog')).toMatchObject([
      { id: '7', image: 'a.jpg', guide: 'dog' },
    ]);
  });

  it('lists the ids on each side only, and scores the overlap only when asked', async () => {
    const candidates = [results[0], { image_id: 9, caption: 'x' }];
    await expect(read(candidates, coco)).rejects.toThrow(
      /not in .*references: 9\n.*not in .*candidates: 2\n.*--overlap/,
    );
    expect(await read(candidates, coco, true)).toMatchObject([{ id: '1' }]);
    await expect(read(candidates.slice(1), coco, true)).rejects.toThrow(/share no id/);
  });

  it('keeps only what both systems have', async () => {
    const paths = [file('first', results), file('second', results.slice(1))];
    await expect(readSystems(paths)).rejects.toThrow(/first but not in the other system: 1/);
    expect(await readSystems(paths, { overlap: true })).toMatchObject([[{ id: '2' }], [{ id: '2' }]]);
  });
});

describe('ids', () => {
  const table = (header: string, ...rows: string[]) => [header, ...rows].join('\n');
  const pairs = async (...args: Parameters<typeof read>) =>
    (await read(...args)).map(({ caption, references }) => `${caption}=${references}`);

  it.each([
    ['shots/owl.jpg', 'owl.jpg'],
    ['C:\\Shots\\OWL.JPG', './shots/owl.jpg'],
    ['owl', 'shots/owl.png'],
    ['42', 'val2014/COCO_val2014_000000000042.jpg'],
    ['000000000042.jpg', 'COCO_val2014_000000000042.jpg'],
    ['42', '00042.jpg'],
    ['42.0', '42'],
    ['42.jpg', '42_0a1b2c3d4e.jpg'],
    ['https://example.org/42.jpg', '42.jpg'],
  ])('%s is %s', async (one, other) => {
    const [ours, theirs] = [one, other].map((name) => table('image,caption', `${name},x`, 'elk.jpg,y'));
    expect(await pairs(ours, theirs)).toEqual(['x=x', 'y=y']);
    expect(await pairs(theirs, ours)).toEqual(['x=x', 'y=y']);
  });

  it.each([
    [['1.jpg'], ['cats/1.jpg', 'dogs/1.jpg']],
    [['cats/1.jpg', 'dogs/1.jpg'], ['1.jpg']],
    [['owl'], ['owl.jpg', 'owl.png']],
    [['007.jpg'], ['7.jpg']],
    [['http://a/1.jpg'], ['http://b/1.jpg']],
  ])('%j is not surely among %j, and both are shown', async (ours, theirs) => {
    const files = [ours, theirs].map((names) => table('image,caption', ...names.map((name) => `${name},x`)));
    await expect(read(files[0], files[1], true)).rejects.toThrow(RegExp(`${ours[0]}.*\n.*${theirs[0]}.*\n.*share no id`));
  });

  it('long ones keep their digits', async () => {
    const rows = ['9007199254740992', '9007199254740993'].map((id, at) => `{"image_id": ${id}, "caption": "c${at}"}`);
    expect(await pairs(`[${rows}]`, rows.join('\n'))).toEqual(['c0=c0', 'c1=c1']);
  });

  it("takes all numbers from the one of Karpathy's two numberings that fits", async () => {
    const images = [1, 5].map((cocoid, imgid) => ({ cocoid, imgid, filename: `p${imgid}.jpg`, sentences: [{ raw: `r${imgid}` }] }));
    expect(await pairs('image_id,caption\n0,x\n1,y', { images })).toEqual(['x=r0', 'y=r1']);
    expect(await pairs('image_id,caption\n1,x\n5,y', { images })).toEqual(['x=r0', 'y=r1']);
  });

  it.each(['id', 'image_id'])('a row number in %s never joins two photos', async (id) => {
    const ours = table(`${id},image,caption`, '1,owl.jpg,owl', '2,elk.jpg,elk');
    const theirs = table(`${id},image,caption`, '1,elk.jpg,elk', '2,owl.jpg,owl');
    expect(await pairs(ours, theirs)).toEqual(['owl=owl', 'elk=elk']);
    await expect(read(ours, theirs.replaceAll('.jpg', 's.jpg').replace(/^image_id/, 'id'))).rejects.toThrow(/share no id/);
    const systems = await readSystems([file('ours', ours), file('theirs', theirs)]);
    const [first, second] = systems.map((system) => Object.fromEntries(system.map(({ id, caption }) => [id, caption])));
    expect(second).toEqual(first);
  });

  it('refuses an id that names two photos, if the other file has no more than the id', async () => {
    const references = table('id,image,caption', '0,owl.jpg,owl', '0,elk.jpg,elk');
    await expect(read('id,caption\n0,x', references)).rejects.toThrow(/id 0 names two photos, owl.jpg and elk.jpg/);
  });

  it('groups references by any column, within each photo', async () => {
    const references = table('image,region,caption', 'a.jpg,0,paw', 'a.jpg,1,ear', 'b.jpg,0,fin', 'a.jpg,0,foot');
    const candidates = table('image,region,caption', 'b,0,z', 'a,0,x', 'a,1,y');
    const options = { columns: { id: 'region' } };
    expect(await pairs(candidates, references, false, options)).toEqual(['z=fin', 'x=paw,foot', 'y=ear']);
    await expect(read(candidates, references, false, { columns: { id: 'regoin' } })).rejects.toThrow(/no "regoin"/);
  });

  it('tells outputs from references in one table', async () => {
    const both = table('image,caption,prediction,mine', 'a.jpg,true,guess,own');
    expect(await pairs(both, both)).toEqual(['guess=true']);
    const options = { columns: { caption: 'mine' }, referenceColumns: { caption: 'caption' } };
    expect(await pairs(both, both, false, options)).toEqual(['own=true']);
  });

  it("scores a study's captions against the whole corpus that they come from", async () => {
    const saved = table('corpus,image,guide,caption,CIDEr', 'c,a.jpg,dog,x,1.2', 'c,a.jpg,dog,x,0.3', 'c,a.jpg,lawn,y,');
    const corpus = table('image,caption,split', 'a.jpg,a dog,test', 'b.jpg,a cat,train');
    expect(await pairs(saved, corpus)).toEqual(['x=a dog', 'y=a dog']);
    await expect(read(saved, `${corpus}\nc.jpg,an elk,test`)).rejects.toThrow(/not in .*candidates: c.jpg\n/);
  });
});

describe('photos', () => {
  const named = (...ids: string[]) => ids.map((id) => ({ id, caption: '', references: [] }));

  it('are found by file name, by its stem, or by COCO number', () => {
    const names = ['a b.png', 'c.JPG', 'COCO_val2014_000000000042.jpg'];
    for (const name of names) file(name, '');
    expect(withPhotos(named('a b.png', 'c', '42'), folder).map(({ photo }) => basename(photo!))).toEqual(names);
    expect(() => withPhotos(named('c', 'd', '43'), folder)).toThrow(/has no photo for: d, 43/);
  });

  it('get their classes from COCO instances', async () => {
    const categories = [{ id: 18, name: 'dog' }];
    const instances = file('instances', { images, annotations: [{ image_id: 1, category_id: 18 }], categories });
    expect(await withObjects(named('1.jpg', '2'), instances)).toMatchObject([{ objects: ['dog'] }, { objects: [] }]);
    await expect(withObjects(named('3'), instances)).rejects.toThrow(/lists no photo for: 3/);
    await expect(withObjects(named('1'), file('captions', coco))).rejects.toThrow(/no "categories"/);
  });
});
