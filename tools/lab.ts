/** `npm run lab`: JupyterLab with the TypeScript kernel, and a compiler that rebuilds `dist/` on each save. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../src/io/paths';
import { KERNEL_COMMAND } from './notebooks/kernel';
import { virtualEnvironment } from './python';
import { runScript } from './script';

/** Python's plotly package is here only for the JupyterLab extension that draws figures. */
const REQUIREMENTS = ['jupyterlab==4.7.0', 'plotly==7.3.0'];

/** The spec lies inside the environment, so the user's other Jupyter installations never see it. */
function registerKernel(environment: string): void {
  const folder = join(environment, 'share', 'jupyter', 'kernels', 'tslab');
  const spec = { argv: [...KERNEL_COMMAND, '{connection_file}'], display_name: 'TypeScript', language: 'typescript' };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'kernel.json'), JSON.stringify(spec));
}

runScript(async () => {
  const { folder, python } = virtualEnvironment('lab', REQUIREMENTS);
  registerKernel(folder);
  const cwd = packagePath();
  const watch = [require.resolve('typescript/bin/tsc'), '--watch', '--preserveWatchOutput'];
  const compiler = spawn(process.execPath, watch, { cwd, stdio: ['ignore', 2, 2] });
  const settings = [
    '--LabApp.default_url=/lab/tree/notebooks/01-guided-captioning.ipynb',
    // Jupyter refuses to start as root, which is the only user in most containers.
    ...(process.getuid?.() === 0 ? ['--allow-root'] : []),
  ];
  const lab = spawn(python, ['-m', 'jupyterlab', ...settings, ...process.argv.slice(2)], {
    cwd,
    env: { ...process.env, JUPYTER_PREFER_ENV_PATH: '1' },
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  process.on('exit', () => [compiler, lab].forEach((child) => child.kill()));
  const [status] = await once(lab, 'exit');
  process.exit(status ?? 1);
});
