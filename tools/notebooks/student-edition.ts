/** The notebooks without their solutions, to hand to a class. */
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UserError } from '../../src/io/errors';
import { isExercise, isSolution, type Notebook, notebookText, readNotebook, writeNotebook } from './ipynb';

/** An exercise loses its output too, which may come from a time when the teacher had filled it in. */
function withoutSolutions(notebook: Notebook): Notebook {
  const cells = notebook.cells
    .filter((cell) => !isSolution(cell))
    .map((cell) => (isExercise(cell) && cell.outputs ? { ...cell, execution_count: null, outputs: [] } : cell));
  return { ...notebook, cells };
}

/** Writes nothing if a file there differs, since it may hold someone's answers, or be the notebook itself. */
export async function writeStudentEdition(paths: readonly string[], folder: string): Promise<void> {
  const copies = paths.map((path) => [join(folder, basename(path)), withoutSolutions(readNotebook(path))] as const);
  const taken = copies.find(([path, copy]) => existsSync(path) && readFileSync(path, 'utf8') !== notebookText(copy));
  if (taken) throw new UserError(`${taken[0]} exists, and may hold someone's work. Move it, or pass another --out.`);
  for (const [path, copy] of copies) await writeNotebook(path, copy);
}
