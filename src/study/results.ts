/** The files of a study's results folder. They hold guides, our captions and scores, but no reference and no photo. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { writeJson } from '../io/atomic';
import { fingerprint } from '../io/fingerprint';
import { withLock } from '../io/lock';
import { cachePath, packagePath } from '../io/paths';
import { summarizeStatistics } from '../metrics/score';
import { captionsFile, seedNames } from './rows';
import type { Run } from './runs';
import { type Cells, MANIFEST, readManifest, writeCells, writeTable } from './table-files';
import type { RowResult } from './tables';
import type { Workspace } from './workspace';

const COMPANIONS = ['comparisons', 'gallery', 'breakdown'];

export const runsOf = (results: RowResult[]): Run[] => [
  ...new Map(results.flatMap(({ runs }) => runs.map((run) => [run.key, run] as const))).values(),
];

/** Each caption with its CIDEr; and where a photo has one unguided caption, also COCO's results format. */
async function writeCaptions(out: string, table: string, { row, tests, rated }: RowResult): Promise<void> {
  const unscored = rated.map(({ test, captions }) => ({ test, captions: [captions], statistics: [] }));
  for (const { test, captions: seeds, statistics } of [...unscored, ...tests])
    for (const [seed, captions] of seeds.entries()) {
      const path = join(out, captionsFile(table, seedNames(row)[seed], test));
      const cider = statistics.find(([{ rows }]) => rows.cider)?.[seed];
      const scores = cider && (await summarizeStatistics(cider, { resamples: 0 })).perExample;
      await writeCells(
        `${path}.csv`,
        captions.map(({ id, corpus, image, group, guide, caption }) => ({
          ...{ corpus, image, ...(group && { id: group }), guide, caption },
          CIDEr: scores?.[id]?.CIDEr,
        })),
      );
      if (captions.every(({ guide }) => guide === ''))
        await writeJson(
          `${path}.json`,
          captions.map(({ image, imageId, caption }) => ({ image_id: imageId ?? image, caption })),
        );
    }
}

function commit(): string | undefined {
  if (!existsSync(packagePath('.git'))) return undefined;
  try {
    const options = { cwd: packagePath(), encoding: 'utf8', stdio: 'pipe' } as const;
    return execFileSync('git', ['describe', '--always', '--dirty'], options).trim();
  } catch {
    return undefined; // Git is not installed.
  }
}

function manifestEntry({ study, prepared }: Workspace, table: string, results: RowResult[]): unknown {
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };
  const statistics = results.flatMap(({ tests }) => tests.flatMap(({ statistics }) => statistics.flat()));
  const entry = JSON.stringify({
    kit: { version, commit: commit() },
    study: { ...study, data: undefined, modules: study.modules?.hash, tables: { [table]: study.tables[table] } },
    corpora: Object.fromEntries([...prepared].map(([name, { record }]) => [name, record])),
    runs: runsOf(results).map((run) => ({ ...run, folder: undefined, reused: undefined, curve: undefined })),
    signatures: [...new Set(statistics.map(({ signature }) => signature))],
    warnings: [...new Set(results.flatMap(({ warnings }) => warnings))],
  });
  // Where the corpora lie on this machine is no part of the result.
  const here = JSON.stringify(join(study.data, '/')).slice(1, -1);
  return JSON.parse(here === '/' ? entry : entry.replaceAll(here, ''));
}

/**
 * Puts a finished table, with all that goes with it, in place of the earlier one. `made` has it and its companions by
 * name. All is written aside first, so that a failure leaves the earlier table whole.
 */
export function saveTable(
  workspace: Workspace,
  table: string,
  made: Record<string, Cells[]>,
  results: RowResult[] = [],
): Promise<void> | undefined {
  const { out } = workspace.options;
  if (!out) return undefined;
  const draft = join(out, '.unfinished');
  const companions = COMPANIONS.map((kind) => `${table}-${kind}`).filter((name) => !workspace.study.tables[name]);
  const points = runsOf(results).flatMap(({ name, curve }) =>
    curve.map(({ step, loss, devCider, devLoss, rate, gradientNorm }) => ({
      ...{ run: name, step, loss, devCider, devLoss, rate, gradientNorm },
    })),
  );
  const replace = async (): Promise<void> => {
    rmSync(draft, { recursive: true, force: true });
    const tables = { ...(await readManifest(out)), [table]: results[0] && manifestEntry(workspace, table, results) };
    await writeJson(join(draft, MANIFEST), { version: 1, tables });
    for (const name of companions) if (made[name]?.length) await writeCells(join(draft, `${name}.csv`), made[name]);
    for (const result of results) await writeCaptions(draft, table, result);
    if (points.length > 0) await writeCells(join(draft, 'curves', `${table}.csv`), points);
    if (made[table].length > 0) await writeTable(draft, table, made[table]);

    // The table goes first and comes back last, so that it never stands beside another's files.
    const files = [`${table}.csv`, `${table}.md`, `${table}.tex`, ...companions.map((name) => `${name}.csv`)];
    files.push(join('curves', `${table}.csv`), join('captions', table));
    for (const file of files) rmSync(join(out, file), { recursive: true, force: true });
    for (const file of [MANIFEST, ...files.reverse()].filter((each) => existsSync(join(draft, each)))) {
      mkdirSync(dirname(join(out, file)), { recursive: true });
      renameSync(join(draft, file), join(out, file));
    }
  };
  return withLock(cachePath('locks', fingerprint(resolve(out))), () =>
    replace().finally(() => rmSync(draft, { recursive: true, force: true })),
  );
}
