/** The files of a study's results folder. They hold guides, our captions and scores, but no reference and no photo. */
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { writeJson } from '../io/atomic';
import { fingerprint } from '../io/fingerprint';
import { readJson } from '../io/json';
import { withLock } from '../io/lock';
import { cachePath, packagePath } from '../io/paths';
import { captionsFile } from './rows';
import type { Run } from './runs';
import { writeTable } from './table-files';
import type { RowResult } from './tables';
import type { Workspace } from './workspace';

/** Each caption with its CIDEr; and where a photo has one unguided caption, also COCO's results format. */
export async function writeCaptions(out: string, table: string, { system, tests, rated }: RowResult): Promise<void> {
  for (const { test, captions } of [...tests, ...rated]) {
    const name = captionsFile(table, system, test);
    const scores = tests.find((each) => each.test === test)?.perExample ?? {};
    await writeTable(
      out,
      name,
      captions.map(({ id, corpus, image, guide, caption }) => ({
        corpus,
        image,
        guide,
        caption,
        CIDEr: scores[id]?.CIDEr,
      })),
    );
    if (captions.every(({ guide }) => guide === ''))
      await writeJson(
        join(out, `${name}.json`),
        captions.map(({ image, imageId, caption }) => ({ image_id: imageId ?? image, caption })),
      );
  }
}

export const runsOf = (results: RowResult[]): Run[] => [...new Set(results.flatMap(({ run }) => run ?? []))];

export async function writeCurves(out: string, table: string, results: RowResult[]): Promise<void> {
  const points = runsOf(results).flatMap(({ name, curve }) =>
    curve.map(({ step, loss, devCider, devLoss, rate, gradientNorm }) => ({
      run: name,
      step,
      loss,
      devCider,
      devLoss,
      rate,
      gradientNorm,
    })),
  );
  if (points.length > 0) await writeTable(out, join('curves', table), points);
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

/** Adds one table to the manifest. Tables may be made at different times, and by several processes. */
export function writeManifest(
  out: string,
  { study, prepared }: Workspace,
  table: string,
  results: RowResult[],
): Promise<void> {
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };
  const entry = {
    kit: { version, commit: commit() },
    study: { ...study, data: undefined, modules: study.modules?.hash, tables: { [table]: study.tables[table] } },
    corpora: Object.fromEntries([...prepared].map(([name, { record }]) => [name, record])),
    runs: runsOf(results).map(({ folder, ...run }) => ({
      ...run,
      key: basename(folder),
      curve: undefined,
    })),
    signatures: [
      ...new Set(
        results.flatMap(({ tests }) => tests.flatMap(({ statistics }) => statistics.map(({ signature }) => signature))),
      ),
    ],
  };
  // Where the corpora lie on this machine is no part of the result.
  const here = JSON.stringify(join(study.data, '/')).slice(1, -1);
  const portable: unknown = JSON.parse(
    here === '/' ? JSON.stringify(entry) : JSON.stringify(entry).replaceAll(here, ''),
  );
  const path = join(out, 'manifest.json');
  return withLock(cachePath('locks', fingerprint(resolve(out))), async () => {
    const { tables = {} } = (existsSync(path) ? await readJson(path) : {}) as { tables?: object };
    await writeJson(path, { version: 1, tables: { ...tables, [table]: portable } });
  });
}
