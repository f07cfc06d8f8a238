/** `npm run lab`: JupyterLab with the TypeScript kernel, and a compiler that rebuilds `dist/` on each save. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../src/io/paths';
import { KERNEL_COMMAND } from './notebooks/kernel';
import { endWithParent } from './notebooks/lifeline';
import { virtualEnvironment } from './python';
import { runScript } from './script';

/** Python's plotly package is here only for the JupyterLab extension that draws figures. */
const REQUIREMENTS = ['jupyterlab==4.7.0', 'plotly==7.3.0'];

/** JupyterLab and the compiler, each made to end with this process. The kernels in turn end with JupyterLab. */
const JUPYTER = `
import os, runpy, threading, time
def watch(parent):
    while os.getppid() == parent: time.sleep(0.5)
    time.sleep(3)  # It may be shutting down already, and a second signal would make that hang.
    os._exit(1)
threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()
runpy.run_module('jupyterlab', run_name='__main__', alter_sys=True)`;
const COMPILER = `require('./dist/tools/notebooks/lifeline').endWithParent(); require('typescript/bin/tsc');`;

/** npm's process, if a shell stands between it and this one: that shell outlives an npm that is killed. */
function npmBehindShell(): number[] {
  const { stdout } = spawnSync('ps', ['-o', 'ppid=,args=', '-p', String(process.ppid)], { encoding: 'utf8' });
  const found = process.env.npm_lifecycle_event ? /^\s*(\d+) \S*sh -c /.exec(stdout ?? '') : null;
  return found ? [Number(found[1])] : [];
}

/** The spec lies inside the environment, so the user's other Jupyter installations never see it. */
function registerKernel(environment: string): void {
  const folder = join(environment, 'share', 'jupyter', 'kernels', 'tslab');
  const spec = { argv: [...KERNEL_COMMAND, '{connection_file}'], display_name: 'TypeScript', language: 'typescript' };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'kernel.json'), JSON.stringify(spec));
}

runScript(async () => {
  endWithParent(...npmBehindShell());
  const { folder, python } = virtualEnvironment('lab', REQUIREMENTS);
  registerKernel(folder);
  const cwd = packagePath();
  const watch = ['--eval', COMPILER, 'tsc', '--watch', '--preserveWatchOutput'];
  const compiler = spawn(process.execPath, watch, { cwd, stdio: ['ignore', 2, 2] });
  const settings = [
    '--LabApp.default_url=/lab/tree/notebooks/01-guided-captioning.ipynb',
    // Jupyter refuses to start as root, which is the only user in most containers.
    ...(process.getuid?.() === 0 ? ['--allow-root'] : []),
  ];
  const lab = spawn(python, ['-c', JUPYTER, ...settings, ...process.argv.slice(2)], {
    cwd,
    env: { ...process.env, JUPYTER_PREFER_ENV_PATH: '1' },
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  process.on('exit', () => [compiler, lab].forEach((child) => child.kill()));
  const [status] = await once(lab, 'exit');
  process.exit(status ?? 1);
});
