import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { NOT_YET, RIGHT } from '../../src/figures/check';
import { writeAtomically } from '../../src/io/atomic';
import { messageOf, UserError } from '../../src/io/errors';
import { packagePath } from '../../src/io/paths';
import { type Cell, isExercise, isSolution, type Notebook, type Output } from './ipynb';
import { printed, readNotebook, textOf, writeNotebook } from './ipynb';
import { Kernel } from './kernel';
import { addPictures, savePictures } from './pictures';
import { type Executed, reportHtml } from './report';

export interface RunOptions {
  /** These two override what the first cell picks. */
  study?: string;
  data?: string;
  /** The folder for the report and the executed copies. */
  out: string;
  /** Also save each notebook that succeeds over its own file. */
  write?: boolean;
  /** A folder that gets each figure as a PNG file. */
  pictures?: string;
  /** False leaves the cells tagged `solution` unrun. */
  solutions?: boolean;
}

/** The files that `names` mean: each is a path, or part of a name in `notebooks/`. No name means all of them. */
export function findNotebooks(names: readonly string[]): string[] {
  const all = readdirSync(packagePath('notebooks'))
    .filter((file) => file.endsWith('.ipynb'))
    .sort();
  const paths = (names.length > 0 ? names : ['']).flatMap((name) => {
    if (name.endsWith('.ipynb') && existsSync(name)) return [resolve(name)];
    const matches = all.filter((file) => file.includes(name));
    if (matches.length === 0) throw new UserError(`No notebook matches "${name}" (found: ${all.join(', ')}).`);
    return matches.map((file) => packagePath('notebooks', file));
  });
  return [...new Set(paths)];
}

/** Runs each notebook on a fresh kernel, and resolves to the report's path. A failure does not stop the others. */
export async function runNotebooks(paths: readonly string[], options: RunOptions): Promise<string> {
  const notebooks = paths.map((path) => ({ path, notebook: readNotebook(path) }));
  if (paths.some((path) => dirname(path) === resolve(options.out))) {
    throw new UserError(`The executed copies would replace the notebooks in ${options.out}. Pass another --out.`);
  }
  mkdirSync(options.out, { recursive: true });
  const executed: Executed[] = [];
  for (const { path, notebook } of notebooks) {
    const started = performance.now();
    const failure = await runCells(path, notebook, options);
    if (!(await addPictures(notebook))) {
      console.error(
        `${basename(path)}: its figures get no static picture, as no Chromium started. GUIDED_CAPTIONING_CHROMIUM names one.`,
      );
    }
    if (options.pictures) await savePictures(notebook, options.pictures, basename(path, '.ipynb'));
    await writeNotebook(join(options.out, basename(path)), notebook);
    if (options.write && !failure) await writeNotebook(path, notebook);
    executed.push({ name: basename(path, '.ipynb'), notebook, seconds: (performance.now() - started) / 1000, failure });
  }
  const report = resolve(options.out, 'index.html');
  await writeAtomically(report, reportHtml(executed));
  const failures = executed.flatMap(({ failure }) => failure ?? []);
  if (failures.length > 0) throw new UserError(`${failures.join('\n\n')}\n\nWhat did run is in ${report}.`);
  return report;
}

/** Fills in the outputs up to the first cell that fails, and resolves to that failure. */
async function runCells(path: string, notebook: Notebook, options: RunOptions): Promise<string | undefined> {
  const code = notebook.cells.filter((cell) => cell.cell_type === 'code');
  for (const cell of code) Object.assign(cell, { execution_count: null, outputs: [] });
  const cells = code.filter((cell) => options.solutions !== false || !isSolution(cell));
  const { study, data } = options;
  // The kernel works in the notebook's folder, where a relative path would mean something else.
  const kernel = await Kernel.start(dirname(path), {
    ...(study && { GUIDED_CAPTIONING_STUDY: /[./\\]/.test(study) ? resolve(study) : study }),
    ...(data && { GUIDED_CAPTIONING_DATA: resolve(data) }),
  });
  try {
    for (const [index, cell] of cells.entries()) {
      const place = `${basename(path)}, code cell ${index + 1} of ${cells.length}`;
      console.error(place);
      const started = performance.now();
      const { ok, outputs } = await kernel
        .execute(
          textOf(cell.source),
          ({ content }) => content.name === 'stderr' && process.stderr.write(content.text ?? ''),
        )
        .catch((error) => ({
          ok: false,
          outputs: [{ output_type: 'stream', name: 'stderr', text: messageOf(error) }] as Output[],
        }));
      Object.assign(cell, { execution_count: index + 1, outputs });
      const seconds = Math.round((performance.now() - started) / 1000);
      if (seconds >= 10) console.error(`  took ${seconds} s`);
      if (!ok)
        return `${place} failed:\n${stripVTControlCharacters(printed(outputs, 'stderr').at(-1) ?? '').trimEnd()}`;
      const fault = exerciseFault(cell);
      if (fault) return `${place} failed:\n${fault}`;
    }
    return undefined;
  } finally {
    kernel.close();
  }
}

/** A solution must pass its check, and a stub must not. */
function exerciseFault(cell: Cell): string | undefined {
  const lines = printed(cell.outputs ?? [], 'stdout')
    .join('')
    .split('\n');
  const [right, notYet] = [RIGHT, NOT_YET].map((verdict) => lines.find((line) => line.startsWith(verdict)));
  if (isExercise(cell) && right) return `The exercise passes before it is filled in. ${right}`;
  if (isSolution(cell) && /\bcheck\(/.test(textOf(cell.source)) && (notYet || !right))
    return `The solution does not pass its check. ${notYet ?? 'It printed no verdict: is an await missing?'}`;
}
