import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { embedLabels, readEmbeddedLabels, readLabelList, SHIPPED_LABELS } from './label-list';
import { siglipLabeller } from './labellers';
import { labellerNamed } from './labels';

const folder = mkdtempSync(join(tmpdir(), 'labels test '));
afterAll(() => rmSync(folder, { recursive: true }));
vi.stubEnv('GUIDED_CAPTIONING_CACHE', folder).stubEnv('HF_HUB_OFFLINE', '1');

function file(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const shipped = readEmbeddedLabels(SHIPPED_LABELS);
const embeddingOf = (word) => shipped.find(({ label }) => label === word).embedding;

test('an unknown labeller is refused with the known ones', () => {
  expect(() => labellerNamed('gcp')).toThrow('known: detr, siglip, scenes-detector, scenes-labeller');
});

test("DETR's classes go by COCO's category ids, most confident first", () => {
  const confidences = Object.assign(new Float32Array(91), { 1: 0.75, 3: 0.5, 12: 1, 18: 1, 90: 0.875 });
  expect(labellerNamed('detr').labels({ 'detr-classes': confidences })).toEqual([
    { label: 'dog', confidence: 1, kind: 'object' },
    { label: 'toothbrush', confidence: 0.875, kind: 'object' },
    { label: 'person', confidence: 0.75, kind: 'object' },
  ]);
});

test('the labeller ranks the shipped labels by their match, and keeps ten', () => {
  const labels = labellerNamed('siglip').labels({ siglip: embeddingOf('swimming') });
  expect(labels.length).toBe(10);
  const ranked = labellerNamed('siglip').labels({
    siglip: embeddingOf('swimming').map((value, at) => value - 0.9 * embeddingOf('pool')[at]),
  });
  expect(ranked[0]).toMatchObject({ label: 'swimming', kind: 'action' });
  expect(labellerNamed('siglip').labels({ siglip: embeddingOf('swimming').map((value) => -value) })).toEqual([]);
});

test('a list of shipped words needs no model', async () => {
  const list = await embedLabels([{ label: 'cat' }, { label: 'dog', kind: 'concept' }]);
  const siglip = embeddingOf('dog').map((value, at) => value - embeddingOf('cat')[at]);
  expect(siglipLabeller(list).labels({ siglip })).toEqual([
    { label: 'dog', kind: 'concept', confidence: expect.any(Number) },
  ]);
});

test.each([
  ['lines.txt', '\ufeffred\u00a0fox \r\n\r\ncafé, outdoor\r\nRed Fox\r\n'],
  ['headed.txt', 'Label\nred fox\n"café, outdoor"\n'],
  ['sheet.csv', 'My labels;\r\n\r\nLabel;Notes\r\nred fox;\r\ncafé, outdoor;seen twice\r\n;\r\n'],
])('%s is a list of two labels', async (name, text) => {
  expect(await readLabelList(file(name, text))).toEqual([{ label: 'red fox' }, { label: 'café, outdoor' }]);
});

test.each([
  ['kinds.csv', 'label,kind\nfox,Object\nrun,verb\n', /kinds.csv line 3: the kind "verb"/],
  ['ruled.txt', 'fox\n---\n', /ruled.txt line 2: "---" has no word/],
  ['blank.txt', '\n \n', /blank.txt.*(no labels|empty)/],
  ['columns.csv', 'name,kind\nfox,object\n', /columns.csv.*"label"/],
])('%s is refused with its cause', async (name, text, message) => {
  await expect(readLabelList(file(name, text))).rejects.toThrow(message);
});
