/** The files of a study's results folder. They hold guides, our captions and scores, but no reference and no photo. */
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { writeJson } from '../io/atomic';
import { writeCsv } from '../io/csv';
import { packagePath } from '../io/paths';
import { parameterCount } from '../model/weights';
import type { Run } from './runs';
import type { Cells, RowResult } from './tables';
import type { Workspace } from './workspace';

const fileName = (...parts: string[]): string => parts.join(' ').replace(/[^\p{L}\p{N}+_.]+/gu, '-');

/** Far finer than any interval, and coarse enough to read. */
function rounded(rows: Cells[]): Cells[] {
  const round = (cell: Cells[string]): Cells[string] =>
    typeof cell === 'number' ? Number(cell.toFixed(Math.abs(cell) < 0.01 ? 6 : 4)) : cell;
  return rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, round(cell)])));
}

export function writeTable(out: string, name: string, rows: Cells[]): Promise<void> {
  return writeCsv(join(out, `${name}.csv`), rounded(rows));
}

/** Each caption with its scores; and where a photo has one unguided caption, also COCO's results format. */
export async function writeCaptions(out: string, table: string, { system, tests }: RowResult): Promise<void> {
  for (const { test, captions, perExample } of tests) {
    const name = join('captions', table, fileName(system, test));
    await writeTable(
      out,
      name,
      captions.map(({ id, image, guide, caption }) => ({ image, guide, caption, CIDEr: perExample[id]?.CIDEr })),
    );
    if (captions.every(({ guide }) => guide === ''))
      await writeJson(
        join(out, `${name}.json`),
        captions.map(({ image, imageId, caption }) => ({ image_id: imageId ?? image, caption })),
      );
  }
}

export function writeCurves(out: string, runs: Run[]): Promise<void> {
  return writeTable(
    out,
    'curves',
    runs.flatMap(({ name, curve }) => curve.map(({ step, loss, devCider }) => ({ run: name, step, loss, devCider }))),
  );
}

function commit(): string | undefined {
  if (!existsSync(packagePath('.git'))) return undefined;
  try {
    return execFileSync('git', ['describe', '--always', '--dirty'], {
      cwd: packagePath(),
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  } catch {
    return undefined; // Git is not installed.
  }
}

export function writeManifest(
  out: string,
  { study, prepared }: Workspace,
  runs: Run[],
  results: RowResult[],
): Promise<void> {
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };
  const signatures = results.flatMap(({ tests }) =>
    tests.flatMap(({ statistics }) => statistics.map(({ signature }) => signature)),
  );
  const manifest = {
    version: 1,
    kit: { version, commit: commit() },
    study: { ...study, data: undefined },
    corpora: Object.fromEntries([...prepared].map(([name, { record }]) => [name, record])),
    runs: runs.map(({ folder, ...run }) => ({
      ...run,
      key: basename(folder),
      parameters: parameterCount(run.model),
      curve: undefined,
    })),
    signatures: [...new Set(signatures)],
  };
  // Where the corpora lie on this machine is no part of the result.
  const here = JSON.stringify(join(study.data, '/')).slice(1, -1);
  return writeJson(
    join(out, 'manifest.json'),
    JSON.parse(here === '/' ? JSON.stringify(manifest) : JSON.stringify(manifest).replaceAll(here, '')),
  );
}
