import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../src/io/errors';
import { fingerprint } from '../src/io/fingerprint';
import { cachePath } from '../src/io/paths';

const WINDOWS = process.platform === 'win32';

/** A virtual environment in the cache that holds `requirements`, made on first use from pip's configured index. */
export function virtualEnvironment(name: string, requirements: readonly string[]): { folder: string; python: string } {
  const folder = cachePath('python', `${name}-${fingerprint(requirements).slice(0, 8)}`);
  const python = WINDOWS ? join(folder, 'Scripts', 'python.exe') : join(folder, 'bin', 'python');
  const finished = join(folder, 'installed.txt');
  if (!existsSync(finished) || !existsSync(python)) {
    console.error(`Installing ${requirements.join(', ')} in ${folder}, once.`);
    run(process.env.PYTHON || (WINDOWS ? 'python' : 'python3'), ['-m', 'venv', '--clear', folder]);
    run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...requirements]);
    writeFileSync(finished, requirements.join('\n'));
  }
  return { folder, python };
}

function run(command: string, args: string[]): void {
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2] });
  if (status !== 0) {
    throw new UserError(
      `${command} ${args.slice(0, 2).join(' ')} failed (${error?.message ?? 'see above'}). ` +
        'This needs Python 3.11 or later, with its venv module, and a package index. PYTHON names another interpreter.',
    );
  }
}
