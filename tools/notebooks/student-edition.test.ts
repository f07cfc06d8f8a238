import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../src/corpus/miniatures.fixture';
import { readNotebook } from './ipynb';
import { writeStudentEdition } from './student-edition';

const cell = (source, tags, text) => ({
  cell_type: 'code',
  source,
  metadata: { tags },
  outputs: [{ output_type: 'stream', name: 'stdout', text }],
});

test('the student edition holds no solution in any source or output, and replaces nobody’s work', async () => {
  const [path, out] = [join(temporaryFolder(), 'lesson.ipynb'), temporaryFolder()];
  const cells = [
    cell('lesson()', [], 'a figure'),
    cell('stub()', ['exercise'], 'the answer, from a trial'),
    cell('answer()', ['solution'], 'the answer'),
    cell(['// Solution\n', 'answer()'], [], 'the answer'),
    { cell_type: 'markdown', source: 'the answer', metadata: { tags: ['solution'] } },
  ];
  writeFileSync(path, JSON.stringify({ cells }));
  await writeStudentEdition([path], out);
  await writeStudentEdition([path], out);
  const copy = join(out, 'lesson.ipynb');
  expect(readFileSync(copy, 'utf8')).not.toContain('answer');
  expect(readNotebook(copy).cells).toMatchObject([cells[0], { source: 'stub()' }]);

  writeFileSync(copy, 'my work');
  await expect(writeStudentEdition([path], out)).rejects.toThrow(/lesson.ipynb exists, and may hold someone's work/);
  expect(readdirSync(out).map((file) => readFileSync(join(out, file), 'utf8'))).toEqual(['my work']);
});
