import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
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
  /** How many notebooks run at once. They share the cores. */
  jobs?: number;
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
  const jobs = Math.min(options.jobs ?? 1, paths.length);
  const env = kernelEnvironment(options, jobs);
  const executed: Executed[] = [];
  // The jobs share one iterator, so each takes the next notebook that has not begun.
  const waiting = notebooks.entries();
  const job = async (): Promise<void> => {
    for (const [index, { path, notebook }] of waiting) executed[index] = await runAndSave(path, notebook, options, env);
  };
  await Promise.all(Array.from({ length: jobs }, job));
  const report = resolve(options.out, 'index.html');
  await writeAtomically(report, reportHtml(executed));
  const failures = executed.flatMap(({ failure }) => failure ?? []);
  if (failures.length > 0) throw new UserError(`${failures.join('\n\n')}\n\nWhat did run is in ${report}.`);
  return report;
}

function kernelEnvironment({ study, data }: RunOptions, jobs: number): NodeJS.ProcessEnv {
  const threads = process.env.TF_NUM_INTRAOP_THREADS ?? String(Math.ceil(availableParallelism() / jobs));
  // A kernel works in its notebook's folder, where a relative path would mean something else.
  return {
    ...(study && { GUIDED_CAPTIONING_STUDY: /[./\\]/.test(study) ? resolve(study) : study }),
    ...(data && { GUIDED_CAPTIONING_DATA: resolve(data) }),
    ...(jobs > 1 && { TF_NUM_INTRAOP_THREADS: threads }),
  };
}

async function runAndSave(
  path: string,
  notebook: Notebook,
  options: RunOptions,
  env: NodeJS.ProcessEnv,
): Promise<Executed> {
  const [file, name, started] = [basename(path), basename(path, '.ipynb'), performance.now()];
  const failure = await runCells(file, notebook, await Kernel.start(dirname(path), env), options);
  if (!(await addPictures(notebook)))
    console.error(
      `${file}: its figures get no static picture, as no Chromium started. GUIDED_CAPTIONING_CHROMIUM names one.`,
    );
  if (options.pictures) await savePictures(notebook, options.pictures, name);
  await writeNotebook(join(options.out, file), notebook);
  if (options.write && !failure) await writeNotebook(path, notebook);
  return { name, notebook, seconds: (performance.now() - started) / 1000, failure };
}

/** Fills in the outputs up to the first cell that fails, closes the kernel, and resolves to that failure. */
async function runCells(
  file: string,
  notebook: Notebook,
  kernel: Kernel,
  options: RunOptions,
): Promise<string | undefined> {
  const code = notebook.cells.filter((cell) => cell.cell_type === 'code');
  for (const cell of code) Object.assign(cell, { execution_count: null, outputs: [] });
  const cells = code.filter((cell) => options.solutions !== false || !isSolution(cell));
  try {
    for (const [index, cell] of cells.entries()) {
      const place = `${file}, code cell ${index + 1} of ${cells.length}`;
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
      if (seconds >= 10) console.error(`${place} took ${seconds} s`);
      if (!ok)
        return `${place} failed:\n${stripVTControlCharacters(printed(outputs, 'stderr').at(-1) ?? '').trimEnd()}`;
      // A notebook without solutions is a student's, whose exercises are meant to pass.
      const fault = code.some(isSolution) && exerciseFault(cell);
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
